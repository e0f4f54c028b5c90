#include "base/decode.hpp"

#include <gmock/gmock.h>

#include "support/temp_dir.hpp"
#include "support/thrown.hpp"

namespace assay::base {
namespace {

using namespace std::string_literals;

std::string decoded(const std::string& bytes, std::size_t limit = 100) {
  const test::TempDir folder;
  return read_text_file(folder.write("in.txt", bytes), limit);
}

TEST(Decode, DropsTheByteOrderMarkAndMakesLineEndsPlain) {
  EXPECT_EQ(decoded("\xef\xbb\xbfx\r\ny\rz\r\r\nµ\r\rw"), "x\ny\nz\nµ\n\nw");
  EXPECT_EQ(decoded(""), "");
}

TEST(Decode, ReadsUtf16InBothOrdersByItsMark) {
  const std::string little = "x\0\xb5\0\xac\x20\x3d\xd8\x00\xde\r\0\n\0"s;
  std::string big = little;
  for (std::size_t i = 0; i < big.size(); i += 2) std::swap(big[i], big[i + 1]);
  for (const std::string& bytes : {"\xff\xfe" + little, "\xfe\xff" + big}) {
    EXPECT_EQ(decoded(bytes), "xµ€😀\n");
  }
}

TEST(Decode, RefusesAnotherEncodingByItsLineWithTheWayToConvertIt) {
  EXPECT_THAT(test::thrown([] { decoded("é\n12 \xb5s"); }),
              testing::ContainsRegex("^2: .*in.txt:2: is not text in UTF-8.*iconv -f"));
}

TEST(Decode, RefusesWhatIsNotTextOrIsTooLarge) {
  for (const std::string& bytes :
       {"x\0\n\0"s, "PK\3\4\0\0"s, "\xff\xfex"s, "\xff\xfe\x3d\xd8"s, "\xff\xfe\0\0x\0\0\0"s}) {
    EXPECT_THAT(test::thrown([&] { decoded(bytes); }),
                testing::MatchesRegex("2: .*in.txt(:1:)? is not text.*"));
  }
  EXPECT_THAT(test::thrown([] { decoded("abcd", 3); }), testing::HasSubstr("limit of 3 bytes"));
}

}  // namespace
}  // namespace assay::base

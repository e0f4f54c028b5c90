#include "support/assay.hpp"

namespace assay::test {
namespace {

using GridCommand = AssayTest;

TEST_F(GridCommand, PrintsTheGridAlone) {
  EXPECT_EQ(assay({"grid", "6", "--domain", "8x6x4"}).out, "2x3x1\n");
  EXPECT_EQ(assay({"grid", "40"}).out, "5x4x2\n");
  EXPECT_EQ(assay({"grid", "80"}).out, "5x4x4\n");
  EXPECT_EQ(assay({"grid", "7", "--domain", "6x8", "--uneven"}).out, "1x7\n");
  EXPECT_EQ(assay({"grid", "6", "--dims", "2", "--json"}).json(),
            Json::parse(R"({"schema": "assay.grid/1", "ranks": 6, "grid": [3, 2]})"));
}

TEST_F(GridCommand, NeverChangesTheCountButOffersTheNearest) {
  const Reply reply = assay({"grid", "7", "--domain", "8x6x4", "--json"});
  EXPECT_EQ(reply.status, 2);
  EXPECT_EQ(reply.json().at("schema"), "assay.error/1");
  EXPECT_EQ(reply.json().at("nearby"), Json::parse("[6, 8]"));
  EXPECT_THAT(reply.err, testing::HasSubstr("6 (2x3x1) or 8 (4x2x1)"));
  EXPECT_EQ(assay({"grid", "12", "--power-of-two"}).out, "");
  EXPECT_EQ(
      assay({"grid", "2", "--domain", "4x4", "--min-cells", "5", "--json"}).json().at("nearby"),
      Json::array());
}

TEST_F(GridCommand, RefusesLimitsThatMakeNoSense) {
  for (const Words& words : std::vector<Words>{{"--dims", "5"},
                                               {"--dims", "2", "--domain", "8x6x4"},
                                               {"--domain", "8x0"},
                                               {"--domain", "2x2x2x2x2"},
                                               {"--min-cells", "2"},
                                               {"--max-aspect", "0.5"}}) {
    const Reply reply = assay(Words{"grid", "8"} + words);
    EXPECT_EQ(reply.status, 2);
    EXPECT_THAT(reply.err, testing::HasSubstr(words[0]));
  }
  EXPECT_EQ(assay({"grid", "0"}).status, 2);
  EXPECT_EQ(assay({"grid"}).status, 2);
}

}  // namespace
}  // namespace assay::test

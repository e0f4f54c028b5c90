#include <cstddef>
#include <cstdint>
#include <limits>
#include <string>
#include <vector>

#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "experiment/store/results_folder.hpp"
#include "journal/journal.hpp"
#include "journal/lines.hpp"
#include "support/temp_dir.hpp"
#include "support/thrown.hpp"

namespace assay::experiment::study {
namespace {

// What reading the frozen journal throws, with one value changed and its checksum made to fit.
std::string fault_of_journal_with(std::uint64_t line, const std::string& pointer,
                                  const journal::Record& value) {
  std::string text;
  journal::read(ASSAY_SOURCE_DIR "/tests/data/frozen/study-journal-1/journal.jsonl",
                [&](journal::Record record, std::uint64_t at) {
                  record.erase("crc");
                  if (at == line) record[journal::Record::json_pointer(pointer)] = value;
                  text += journal::to_line(record);
                });
  const test::TempDir dir;
  dir.write("journal.jsonl", text);
  return test::thrown([&] { read_results(dir.path()); });
}

TEST(StudyJournal, NonsenseUnderAValidChecksumIsRefusedByFileLineAndField) {
  struct Nonsense {
    std::uint64_t line;
    std::string pointer;
    std::vector<journal::Record> values;
  };
  constexpr std::int64_t wraps_to_one = (std::int64_t{1} << 32) + 1;
  const std::vector<Nonsense> cases{{1, "/points/0/nodes", {0, -1, 1.5, wraps_to_one}},
                                    {1, "/points/0/ranks", {0, -1, true, wraps_to_one, 2, 3}},
                                    {1, "/points/0/gpus", {-1, 2}},
                                    {1, "/points/1/work", {0, -1}},
                                    {1, "/seed", {-1, 0.5}},
                                    {2, "/repeats", {0, -3, 2.5, wraps_to_one}},
                                    {2, "/threshold", {0, -0.8, 80}},
                                    {2, "/confidence", {0, 1, 95}},
                                    {4, "/point", {-1, 2, 0.5}},
                                    {4, "/value", {0, -0.15}},
                                    {4, "/seconds", {-1}}};
  for (const auto& [line, pointer, values] : cases) {
    for (const journal::Record& value : values) {
      EXPECT_THAT(fault_of_journal_with(line, pointer, value),
                  testing::ContainsRegex("^2: .*/journal.jsonl:" + std::to_string(line) + ": .*" +
                                         pointer.substr(pointer.rfind('/') + 1)))
          << pointer << " = " << value.dump();
    }
  }
}

TEST(StudyJournal, TheExtremesThatAStudyCanWriteStillOpen) {
  EXPECT_EQ(fault_of_journal_with(1, "/seed", 0), "");
  EXPECT_EQ(fault_of_journal_with(1, "/seed", std::numeric_limits<std::uint64_t>::max()), "");
  EXPECT_EQ(fault_of_journal_with(1, "/points/1/ranks", 100'000'000), "");
  EXPECT_EQ(fault_of_journal_with(1, "/points/1/gpus", 2), "");
  EXPECT_EQ(fault_of_journal_with(1, "/points/1/work", 9e18), "");
  EXPECT_EQ(fault_of_journal_with(2, "/repeats", 10'000), "");
  EXPECT_EQ(fault_of_journal_with(2, "/threshold", 1e-9), "");
  EXPECT_EQ(fault_of_journal_with(2, "/confidence", 1 - 1e-15), "");
  EXPECT_EQ(fault_of_journal_with(4, "/value", 1e-150), "");
  EXPECT_EQ(fault_of_journal_with(4, "/value", 1e158), "");
  EXPECT_EQ(fault_of_journal_with(4, "/seconds", 0), "");
}

}  // namespace
}  // namespace assay::experiment::study

#include "experiment/store/records.hpp"

#include <limits>
#include <string>
#include <vector>

#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "experiment/analysis/analysis.hpp"
#include "experiment/engine/experiment_folder.hpp"
#include "experiment/store/recorder.hpp"
#include "experiment/store/results_folder.hpp"
#include "readers/scan.hpp"
#include "support/temp_dir.hpp"
#include "support/thrown.hpp"

namespace assay::experiment {
namespace {

using testing::HasSubstr;

struct JournalEdit {
  std::size_t line;
  std::string pointer;
  std::string json;
  std::string cause;
};

// Writes the frozen journal of a table again, with one value changed and every checksum right.
// Its lines are the experiment, a start, the rows, two warm-ups, and then a `begin` and a `pair`
// each.
void write_edited_journal(const std::filesystem::path& path, const JournalEdit& edit) {
  journal::Writer writer(path);
  journal::read(ASSAY_SOURCE_DIR "/tests/data/frozen/journal-1-rows/journal.jsonl",
                [&](journal::Record record, std::uint64_t line) {
                  record.erase("crc");
                  if (line == edit.line) {
                    record[journal::Record::json_pointer(edit.pointer)] =
                        journal::Record::parse(edit.json);
                  }
                  writer.append(record);
                });
}

TEST(Records, AValueThatAssayCannotHaveWrittenIsRefusedWithItsLine) {
  const std::string good_run =
      R"({"arm":0,"elapsed":1,"failure":{"cause":"","last_lines":"","log":""}})";
  const std::vector<JournalEdit> edits{
      {1, "/design/margin", "-1", "'margin' is -1, but must be above 0 and below 1"},
      {1, "/design/confidence", "1", "'confidence' is 1,"},
      {1, "/design/confidence", "0.05", "at least 0.5"},
      {1, "/design/fixed_pairs", "0", "'fixed_pairs' is 0,"},
      {1, "/design/scales_sharing_error", "2", "from 1 to 1"},
      {1, "/design/offload_arm", "2", "'offload_arm' is 2,"},
      {1, "/design/arms/1", R"("a")", "two arms have one name"},
      {1, "/commands/2", R"("true")", "one command for each arm"},
      {1, "/scales", "[]", "lacks arms, metrics or scales"},
      {1, "/scales/0/ranks", "0", "'ranks' is 0,"},
      {1, "/seed", "-1", "'seed' is -1,"},
      {2, "/rule/max_pairs", "1e30", "'max_pairs' is 1e+30,"},
      {2, "/rule/min_pairs", "4294967297", "'min_pairs' is 4294967297,"},
      {2, "/rule/precision", "0", "'precision' is 0,"},
      {2, "/rule/target", R"("9")", "'target' is no number"},
      {3, "/metrics/1/name", R"("other")", "do not fit the design"},
      {6, "/scale", "1", "'scale' is 1, but must be a whole number from 0 to 0"},
      {7, "/runs/0/arm", "0.5", "'arm' is 0.5,"},
      {7, "/runs/1", good_run, "one arm twice"},
      {7, "/runs", "[" + good_run + "]", "lacks the baseline, or an arm beside it"},
      {7, "/runs/0/elapsed", "-1", "'elapsed' is -1,"},
      {7, "/runs/0/trace/end", "-1", "'end' is -1,"},
      {7, "/runs/0/metrics", "[]", "for each metric"},
      {7, "/runs/0/metrics/0/count", "0", "'count' is 0,"},
      {7, "/runs/0/metrics/0/min", "1", "no samples have"},
      {7, "/runs/0/metrics/0/sum", "1", "no samples have"},
      {7, "/runs/0/metrics/0/sum", "null", "no samples have"},
      {7, "/runs/0/metrics/0/unit", R"("B")", "units are not those of the first run"},
      {8, "/attempt", "1", "'attempt' is 1,"}};
  for (const JournalEdit& edit : edits) {
    const test::TempDir dir;
    write_edited_journal(dir / "j", edit);
    EXPECT_THAT(
        test::thrown([&] { load_journal(dir / "j"); }),
        testing::AllOf(HasSubstr("/j:" + std::to_string(edit.line) + ": "), HasSubstr(edit.cause)))
        << edit.pointer;
  }
}

TEST(Records, AWarmUpInAnotherUnitStillOpens) {
  const test::TempDir dir;
  write_edited_journal(dir / "j", {5, "/run/metrics/0/unit", R"("B")", ""});
  EXPECT_THAT(load_journal(dir / "j").value().units, testing::ElementsAre("s", "s"));
}

TEST(Records, SamplesWhoseSumOverflowsStillOpen) {
  constexpr double most = std::numeric_limits<double>::max();
  const test::TempDir dir;
  Recorder recorder(dir / "j", {});
  recorder.plan(comparison_of(resolve_spec({.commands = {"x", "y"}}, Purpose::compare)).plan);
  recorder.block(0, {recorder.begin_block(0),
                     {{.arm = 0, .metrics = {readers::summarise({most, most}, "s")}},
                      {.arm = 1, .metrics = {readers::summarise({0.1, 0.1, 0.1}, "s")}}}});
  const Result result = analyse(load_journal(dir / "j").value().history).at(0);
  EXPECT_EQ(result.pairs, 1U);
  EXPECT_EQ(result.baseline_spread.value().worst, most);
}

TEST(Records, AJournalWithOtherArmsThanItsIdentityIsNotResumed) {
  const test::TempDir dir;
  const Experiment experiment =
      comparison_of(resolve_spec({.commands = {"x", "y"}}, Purpose::compare));
  const auto resumes = [&](const char* name) {
    ExperimentFolder folder(dir / name);
    return !folder.open(experiment, {}, [](const History&) { return false; })
                .history()
                .scales.empty();
  };
  std::filesystem::create_directory(dir / "out");
  Recorder(dir / "out" / journal_name, {}).plan(experiment.plan);
  std::vector<journal::Record> records;
  journal::read(dir / "out" / journal_name,
                [&](const journal::Record& record, std::uint64_t) { records.push_back(record); });
  EXPECT_TRUE(resumes("out"));

  records.at(0).erase("crc");
  records[0]["design"]["arms"].push_back("c");
  records[0]["commands"].push_back("z");
  records[0]["settings"].push_back(records[0]["settings"][0]);
  std::filesystem::create_directory(dir / "edited");
  journal::Writer(dir / "edited" / journal_name).append(records[0]);
  EXPECT_FALSE(resumes("edited"));
  EXPECT_TRUE(std::filesystem::exists(dir / "edited.old-1" / journal_name));
}

}  // namespace
}  // namespace assay::experiment

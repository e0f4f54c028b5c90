#include <sys/stat.h>
#include <unistd.h>

#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "support/temp_dir.hpp"
#include "support/thrown.hpp"
#include "workflow/steps/checks.hpp"
#include "workflow/store/events.hpp"
#include "workflow/store/marker.hpp"
#include "workflow/store/record.hpp"

namespace assay::workflow::store {
namespace {

using test::thrown;
using testing::HasSubstr;

const std::filesystem::path frozen_run = ASSAY_SOURCE_DIR "/tests/data/frozen/workflow-run-1";

TEST(RunRecord, TheFrozenSampleIsReadAndWrittenBackWithItsAbsentMemberAsNull) {
  const std::string text = base::read_file(frozen_run / record_name);
  const RunRecord record = parse_record(text, "run.json");
  EXPECT_EQ(record.state, "ENDPOINT_STOPPED");
  EXPECT_EQ(record.exit_code, 143);
  EXPECT_EQ(record.endpoint.expected, 2);
  EXPECT_EQ(record.declared, (std::vector{Backend::native, Backend::local}));
  std::string expected = text;
  expected.insert(text.find("\"observer_calls\""), "\"roll_seconds\": null,\n  ");
  EXPECT_EQ(record_text(record), expected);
}

TEST(RunRecord, DamageIsNamedByItsMember) {
  const auto with = [](const char* pointer, const nlohmann::json& value) {
    auto json = nlohmann::json::parse(base::read_file(frozen_run / record_name));
    json[nlohmann::json::json_pointer(pointer)] = value;
    return thrown([&] { parse_record(json.dump(), "run.json"); });
  };
  EXPECT_THAT(with("/times/t0", "noon"), HasSubstr("2: run.json: times.t0 has the wrong type"));
  EXPECT_THAT(with("/times", 3), HasSubstr("times.before is missing"));
  EXPECT_THAT(with("/replicate", 1.5), HasSubstr("not a whole number"));
  EXPECT_THAT(with("/exit_code", std::int64_t{1} << 32), HasSubstr("not a whole number"));
  EXPECT_THAT(with("/backend", "pbs"), HasSubstr("backend"));
  EXPECT_THAT(with("/schema", "assay.workflow-run/2"), HasSubstr("version of Assay"));
  EXPECT_THAT(thrown([] { parse_record("{", "run.json"); }), HasSubstr("not a JSON object"));
}

TEST(RunMarker, TheFrozenSampleIsRead) {
  const test::TempDir dir;
  const auto path = dir.write("marker", base::read_file(frozen_run / "finished.json"));
  const Marker marker = read_marker(path, geteuid(), 1).value();
  EXPECT_EQ(marker.whole("exit_code"), 143);
  EXPECT_EQ(marker.text("signal"), "SIGTERM");
}

TEST(RunMarker, EachFrozenMarkerOfARunGivesWhatTheStepsAskOfIt) {
  const test::TempDir dir;
  const auto marker = [&](const std::string& name) {
    const auto sample = frozen_run.parent_path() / "workflow-markers-1" / name;
    return read_marker(dir.write(name, base::read_file(sample)), geteuid(), 1).value();
  };
  EXPECT_EQ(marker("opening.json").text("backend"), "native");
  EXPECT_EQ(marker("opened.json").list("sbatch").at(0), "sbatch");
  EXPECT_EQ(marker("opened.json").text("campaign_sha256").size(), 64);
  EXPECT_LT(marker("opened.json").number("before"), marker("handoff/submitted.json").number("t0"));
  EXPECT_LT(marker("handoff/launching.json").time(), marker("handoff/started.json").time());
  EXPECT_LT(marker("handoff/hashes.json").time(), marker("handoff/stop_request.json").time());
  EXPECT_EQ(marker("handoff/finished.json").whole("exit_code"), 143);
  EXPECT_LT(marker("window.json").number("drained"), marker("window.json").number("after"));
  EXPECT_EQ(marker("validation.json").whole("status"), 124);
}

TEST(RunMarker, TheFrozenLockOrderAndReasonsAreRead) {
  const test::TempDir dir;
  const auto marker = [&](const std::string& name) {
    const auto sample = frozen_run.parent_path() / "workflow-markers-1-aside" / name;
    return read_marker(dir.write(name, base::read_file(sample)), geteuid(), 1).value();
  };
  EXPECT_EQ(marker("lab.lock").text("run"), "/tmp/example/monitor/site/rep1/native");
  EXPECT_THAT(marker("order.json").list("order"), testing::ElementsAre("native", "local"));
  EXPECT_EQ(marker(aborted_name).text("reason"), "a node died");
  EXPECT_EQ(marker(replaced_name).text("suffix"), ".invalidated-01");
}

TEST(RunEvents, EachFrozenLogGivesTheCountThatItsRunRecorded) {
  for (const char* kind : {"unmarked", "marked"}) {
    const auto sample = frozen_run.parent_path() / "workflow-events-1" / kind;
    const RunRecord record = parse_record(base::read_file(sample / record_name), kind);
    EXPECT_GT(record.observer_calls, 0);
    EXPECT_EQ(slurm_calls_between(sample / events_name, record.times.before, record.times.after),
              record.observer_calls);
  }
}

TEST(RunEvents, AnotherVersionIsRefusedButATornRowIsNot) {
  const test::TempDir dir;
  const auto calls_after = [&](const std::string& start) {
    return slurm_calls_between(dir.write(events_name, start + "3\tslurm\tsdiag\n"), 0, 9);
  };
  EXPECT_THAT(thrown([&] { calls_after("1\topening\tassay.workflow-events/2\n"); }),
              HasSubstr("events.tsv is assay.workflow-events/2, not assay.workflow-events/1"));
  EXPECT_EQ(calls_after("1\topening\tassay.wo2\topening\tassay.workflow-events/1\n"), 1);
}

TEST(RunEvents, ADetailStaysInItsColumn) {
  const test::TempDir dir;
  append_event(dir / events_name, "aborted", "a\tb\nc");
  EXPECT_THAT(dir.read(events_name), testing::MatchesRegex("[0-9.]+\taborted\ta b c\n"));
}

TEST(RunMarker, TheFirstOneWrittenStays) {
  const test::TempDir dir;
  EXPECT_FALSE(read_marker(dir / "marker", geteuid(), 1));
  EXPECT_TRUE(write_marker(dir / "marker", {{"t0", 1798191677.9036398}}));
  EXPECT_FALSE(write_marker(dir / "marker", {{"t0", 2.0}}));
  EXPECT_EQ(read_marker(dir / "marker", geteuid(), 1)->number("t0"), 1798191677.9036398);
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(dir.path()), {}), 1);
}

TEST(RunMarker, AnythingButASmallRegularFileOfItsOwnerIsRefused) {
  const test::TempDir dir;
  const auto fault = [](const std::filesystem::path& path, uid_t owner = geteuid()) {
    return thrown([&] { read_marker(path, owner, 1); });
  };
  write_marker(dir / "good", {});
  std::filesystem::create_symlink("good", dir / "link");
  mkfifo((dir / "pipe").c_str(), 0600);
  EXPECT_EQ(fault(dir / "good"), "");
  EXPECT_THAT(fault(dir / "good", geteuid() + 1), HasSubstr("belongs to"));
  EXPECT_THAT(fault(dir / "link"), HasSubstr("symbolic link"));
  EXPECT_THAT(fault(dir / "pipe"), HasSubstr("not a regular file"));
  EXPECT_THAT(fault(dir.write("big", std::string(2 << 20, ' '))), HasSubstr("over the limit"));
  const std::string deep = "{\"a\":" + std::string(400'000, '[') + std::string(400'000, ']') + "}";
  EXPECT_THAT(fault(dir.write("deep", deep)), HasSubstr("damaged"));
}

TEST(RollGuard, HoldsFromTheGuardPlusTheSettleUpToTheRoll) {
  constexpr double midnight = 20'000 * 86'400.0;
  const base::Seconds settle(30);
  Timing timing;
  EXPECT_FALSE(steps::roll_is_near(timing, settle, midnight - 931));
  EXPECT_EQ(steps::roll_is_near(timing, settle, midnight - 930), base::Seconds(930));
  EXPECT_FALSE(steps::roll_is_near(timing, settle, midnight));
  timing.roll_time = base::Seconds(300);
  EXPECT_EQ(steps::roll_is_near(timing, settle, midnight - 100), base::Seconds(400));
  timing.roll_guard.reset();
  EXPECT_FALSE(steps::roll_is_near(timing, settle, midnight - 100));
}

}  // namespace
}  // namespace assay::workflow::store

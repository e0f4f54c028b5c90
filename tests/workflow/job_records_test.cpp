#include <sys/stat.h>

#include <algorithm>

#include <gmock/gmock.h>

#include "base/file.hpp"
#include "base/text.hpp"
#include "support/temp_dir.hpp"
#include "support/thrown.hpp"
#include "workflow/job/run_files.hpp"
#include "workflow/job/snakemake_log.hpp"
#include "workflow/job_campaign.hpp"

namespace assay::workflow {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

const std::filesystem::path frozen_job = ASSAY_SOURCE_DIR "/tests/data/frozen/workflow-job-1";

// Logs of Snakemake 9.27.2.
std::string recorded_snakemake_log(const std::string& name) {
  return base::read_file(ASSAY_SOURCE_DIR "/tests/data/snakemake/" + name);
}

// A line's time is its number, and a row's tabs are shown as bars.
std::vector<std::string> snakemake_rows(SnakemakeLog& log, const std::string& text) {
  std::vector<std::string> rows;
  std::int64_t number = 0;
  for (const auto line : base::split(text, '\n')) {
    std::string row = log.take(line, ++number);
    std::ranges::replace(row, '\t', '|');
    if (!row.empty()) rows.push_back(row);
  }
  return rows;
}

TEST(SnakemakeRecords, EachAttemptIsARowUnderTheNameOfItsTask) {
  using testing::StartsWith;
  SnakemakeLog log;
  EXPECT_THAT(snakemake_rows(log, recorded_snakemake_log("local-retry.log")),
              ElementsAre(StartsWith("1|-|work|i=c|work (i=c)|FAILED|-|1|"),
                          StartsWith("2|-|work|i=c|work (i=c)|COMPLETED|0|2|"),
                          StartsWith("3|-|work|i=a b|work (i=a b)|COMPLETED|0|1|"),
                          StartsWith("4|-|m|job 3|m (job 3)|COMPLETED|0|1|"),
                          StartsWith("5|-|all|-|all|COMPLETED|0|1|")));
  EXPECT_EQ(log.abort_open_tasks(), "");
}

TEST(SnakemakeRecords, ASlurmTaskHasItsIdAndTheTimesOfItsNode) {
  const test::TempDir notes;
  notes.write("5_1", "1000\n1250 0\n");
  SnakemakeLog log(notes.path());
  const auto rows = snakemake_rows(log, recorded_snakemake_log("array.log"));
  ASSERT_EQ(rows.size(), 5);
  EXPECT_THAT(
      rows[0],
      testing::MatchesRegex(
          R"(1\|5_1\|work\|i=1\|work \(i=1\)\|COMPLETED\|0\|1\|[0-9]+\|1000\|[0-9]+\|250\|1.)"));
  EXPECT_THAT(rows[1], testing::MatchesRegex(R"(2\|6_4\|work\|i=0\|.*\|[0-9]+\|-\|[0-9]+\|-\|1.)"));
  EXPECT_THAT(log.partitions(), ElementsAre("main"));
}

TEST(SnakemakeRecords, TheFrozenNoteAndTraceAreRead) {
  SnakemakeLog log(frozen_job / "task-notes");
  EXPECT_THAT(snakemake_rows(log, recorded_snakemake_log("array.log")).at(0),
              testing::ContainsRegex(R"(\|1798209088930\|[0-9]+\|278\|)"));
  Gate gate({.process = "work", .expected = 2});
  read_trace(frozen_job / live_trace_name, {}, [&](const Task& task) { gate.take(task); });
  EXPECT_THAT(gate.faults(), IsEmpty());
  EXPECT_EQ(gate.state().attempts, 4);
  EXPECT_EQ(gate.state().time, 1798209089.567);
}

TEST(SnakemakeRecords, AQuotedCommandIsNoEvent) {
  SnakemakeLog log;
  EXPECT_THAT(snakemake_rows(log, "    shell:\nFinished jobid: 9 (Rule: x)\n"), IsEmpty());
}

class LeftoverJobs : public testing::Test {
 public:
  std::vector<std::string> of(const std::string& manager, Backend backend) const {
    const Campaign campaign = test::job_campaign(manager, "[backend.native]");
    return leftover_jobs({campaign, backend, dir.path()});
  }
  static std::string submission(const std::string& id, int tasks) {
    std::string text = "DEBUG - [SLURM] submitted process A (1) > jobId: " + id + "; workDir: /w\n";
    while (tasks-- > 0) text += "INFO  nextflow.Session - [41/f2fd26] Submitted process > A (1)\n";
    return text;
  }
  static std::string row(const std::string& id, const std::string& status) {
    return "1\t41/f2fd26\t" + id + "\tA\t-\tA\t" + status + "\t0\n";
  }
  test::TempDir dir;
};

TEST_F(LeftoverJobs, AnArrayIsLeftUntilAllItsTasksHaveEnded) {
  dir.write("nextflow.log", submission("5", 2) + submission("7", 2) + submission("9", 1));
  dir.write("trace.txt", row("5_0", "COMPLETED") + row("5_1", "FAILED") + row("7_1", "COMPLETED"));
  EXPECT_THAT(of("nextflow", Backend::jobarray), ElementsAre("7", "9"));
  EXPECT_THAT(of("nextflow", Backend::local), IsEmpty());
  note_cancelled(dir.path(), {"7"});
  EXPECT_THAT(of("nextflow", Backend::jobarray), ElementsAre("9"));
}

TEST_F(LeftoverJobs, AnAbortedTaskIsLeftUnlessNextflowLivedToCancelIt) {
  dir.write("trace.txt", row("5", "ABORTED"));
  dir.write("nextflow.log", submission("5", 1));
  EXPECT_THAT(of("nextflow", Backend::native), ElementsAre("5"));
  dir.write("nextflow.log", submission("5", 1) + "DEBUG - > Execution complete -- Goodbye\n");
  EXPECT_THAT(of("nextflow", Backend::native), IsEmpty());
}

TEST_F(LeftoverJobs, SnakemakesAreThoseThatItsLogDoesNotEnd) {
  const std::string log = recorded_snakemake_log("array.log");
  dir.write("work/.snakemake/log/1.snakemake.log", log.substr(0, log.find("Finished jobid: 3")));
  EXPECT_THAT(of("snakemake", Backend::jobarray), ElementsAre("5_2", "5_3"));
  dir.write("cancelled-jobs.txt", base::read_file(frozen_job / "cancelled-jobs.txt"));
  EXPECT_THAT(of("snakemake", Backend::jobarray), IsEmpty());
}

TEST_F(LeftoverJobs, OnlyNumbersInPlainFilesCount) {
  dir.write("hyperqueue/001/autoalloc/1/001/jobid", "12");
  dir.write("hyperqueue/001/autoalloc/1/002/jobid", "--user=bob");
  EXPECT_THAT(of("nextflow", Backend::hyperqueue), ElementsAre("12"));
  std::filesystem::create_symlink(dir.write("other", submission("5", 1)), dir / "nextflow.log");
  ASSERT_EQ(mkfifo((dir / "trace.txt").c_str(), 0600), 0);
  EXPECT_THAT(of("nextflow", Backend::native), IsEmpty());
}

// A script stands in for the manager.
class PipelineJob : public testing::Test {
 public:
  JobEnd run(const std::string& script, const std::string& lines = "",
             const std::string& manager = "nextflow", Backend backend = Backend::local) const {
    const Campaign campaign = test::job_campaign(
        manager, "[backend." + backend_text(backend) + "]",
        "launcher = ['" + dir.script("manager", script).string() + "']\n" + lines);
    base::make_folder(dir / "run");
    return run_pipeline({campaign, backend, dir / "run"});
  }
  test::TempDir dir;
};

TEST_F(PipelineJob, TheManagerHasTheSetupsVariablesAndItsOwnExitCode) {
  const JobEnd end =
      run(R"(printf %s "$A" >seen; exit 7)", R"(setup = "echo hi; export A='a\nb=c'")");
  EXPECT_EQ(end.exit_code, 7);
  EXPECT_EQ(end.teardown_fault, "");
  EXPECT_EQ(dir.read("run/seen"), "a\nb=c");
}

TEST_F(PipelineJob, AFailingSetupStartsNothing) {
  EXPECT_THAT(test::thrown([&] { run("touch seen", R"(setup = "false\ntrue")"); }),
              HasSubstr("setup exited with status 1"));
  EXPECT_FALSE(std::filesystem::exists(dir / "run/seen"));
}

TEST_F(PipelineJob, AUsedFolderIsRefusedAndKept) {
  dir.write("run/trace.txt", "old");
  EXPECT_THAT(test::thrown([&] { run("true"); }), HasSubstr("trace.txt is there already"));
  EXPECT_EQ(dir.read("run/trace.txt"), "old");
}

TEST_F(PipelineJob, ASnakemakeThatLogsNoTaskIsAFault) {
  EXPECT_THAT(run("true", "", "snakemake").teardown_fault, HasSubstr("shows no task"));
}

TEST_F(PipelineJob, EveryLeftoverIsCancelledThoughTheListOfThemCannotBeWritten) {
  dir.script("bin/scancel", R"(shift; printf '%s\n' "$@" >>seen)");
  const std::string setup = "setup = 'PATH=" + (dir / "bin").string() + ":$PATH'";
  const std::string manager = R"(mkdir cancelled-jobs.txt
seq -f '[SLURM] submitted process A > jobId: %g; workDir: /w' 501 >nextflow.log)";
  EXPECT_THAT(test::thrown([&] { run(manager, setup, "nextflow", Backend::native); }),
              HasSubstr("cancelled-jobs.txt"));
  EXPECT_EQ(std::ranges::count(dir.read("run/seen"), '\n'), 501);
}

TEST_F(PipelineJob, AServerThatDoesNotStartIsNamedWithItsLog) {
  dir.script("bin/hq", "echo no port >&2; exit 1");
  const std::string setup = "setup = 'PATH=" + (dir / "bin").string() + ":$PATH'";
  EXPECT_THAT(test::thrown([&] { run("true", setup, "nextflow", Backend::hyperqueue); }),
              HasSubstr("HyperQueue ended while it was starting | read"));
  EXPECT_EQ(dir.read("run/hyperqueue.log"), "no port\n");
}

}  // namespace
}  // namespace assay::workflow

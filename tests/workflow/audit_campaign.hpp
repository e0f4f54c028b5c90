#pragma once

#include <functional>
#include <string>

#include <fmt/format.h>

#include "base/hash.hpp"
#include "support/temp_dir.hpp"
#include "workflow/analysis/audit.hpp"

// Writes run folders with made-up figures that a test can work out by hand.
namespace assay::workflow {

inline constexpr double made_up_midnight = 1'800'057'600;

struct MadeUpCounters {
  long user = 0;
  long jobs = 0;  ///< each costs root two RPCs
  double since = made_up_midnight;
};

/// A user's RPC takes 1 ms, and one of root's 0.1 ms.
inline std::string made_up_sdiag(double time, const MadeUpCounters& counters) {
  const auto row = [](const char* name, int id, long count, long each) {
    return fmt::format("\t{:<32} ({:>5}) count:{} ave_time:{} total_time:{}\n", name, id, count,
                       each, count * each);
  };
  return fmt::format(
             "sdiag output at Sat Jan 16 01:00:00 2027 ({:.0f})\n"
             "Data since      Sat Jan 16 00:00:00 2027 ({:.0f})\n"
             "Server thread count:  3\n\nRemote Procedure Call statistics by message type\n",
             time, counters.since) +
         row("REQUEST_SUBMIT_BATCH_JOB", 4003, counters.user, 1000) +
         row("REQUEST_COMPLETE_BATCH_SCRIPT", 5018, counters.jobs, 100) +
         row("MESSAGE_EPILOG_COMPLETE", 6012, counters.jobs, 100) +
         "\nRemote Procedure Call statistics by user\n" + row("root", 0, 2 * counters.jobs, 100) +
         row("bench", 5000, counters.user, 1000);
}

struct MadeUpRun {
  RunRecord record;
  double walltime = 100;
  long rpcs = 40;
  std::string more_rows;

  std::string row(const std::string& process, int task, double end,
                  const char* status = "COMPLETED\t0") const {
    const auto at = [&](double seconds) { return (record.times.t0 + seconds) * 1000; };
    const bool array = record.backend == Backend::jobarray;
    return fmt::format("{0}{1}\t{2}\t{2} ({1})\t{3}\t{4:.0f}\t{5:.0f}\t{6:.0f}\t4000\t2\t50.0\n",
                       array ? "70_" : "7", task, process, status, at(5), at(6), at(end));
  }
};

class MadeUpCampaign {
 public:
  using Change = std::function<void(MadeUpRun&)>;

  /// A run that passes unless `change` spoils it. Each starts 1,000 s after the last.
  void add(int replicate, Backend backend, const Change& change = {},
           const std::string& suffix = "") {
    const double t0 = made_up_midnight + (1000 * ++runs_);
    MadeUpRun run{{.venue = "site",
                   .replicate = replicate,
                   .backend = backend,
                   .declared = {Backend::native, Backend::jobarray},
                   .version = "1.0.0",
                   .position = 1,
                   .user = "bench",
                   .observer = "root",
                   .times = {t0 - 1, t0, t0, t0 + 2, {}, t0 + 210, t0 + 215, t0 + 250, t0 + 251},
                   .settle_seconds = 30,
                   .sample_seconds = 300,
                   .state = "COMPLETED",
                   .exit_code = 0,
                   .validator_status = 0,
                   .endpoint = {"MERGE", 2, "ALIGN|MERGE", "PUBLISH"},
                   .identity = {{Reach::campaign, "pipeline", "p"},
                                {Reach::replicate, "params", std::to_string(replicate)},
                                {Reach::backend, "settings", backend_text(backend)}}}};
    if (change) change(run);
    const std::string trace =
        "native_id\tprocess\tname\tstatus\texit\tsubmit\tstart\tcomplete\trealtime\tcpus\t%cpu\n" +
        run.row("ALIGN", 1, 20) + run.row("MERGE", 2, run.walltime) + run.row("MERGE", 3, 30) +
        run.more_rows;
    run.record.trace_sha256 = base::sha256(trace);
    const std::string folder =
        fmt::format("site/rep{}/{}{}/", replicate, backend_text(backend), suffix);
    dir.write(folder + record_name, record_text(run.record));
    dir.write(folder + frozen_trace_name, trace);
    dir.write(folder + before_name, made_up_sdiag(t0 - 1, {100, 100}));
    dir.write(folder + after_name, made_up_sdiag(t0 + 250, {100 + run.rpcs, 104}));
  }

  void add_block(int replicate, const Change& change_of_array = {}) {
    add(replicate, Backend::native);
    add(replicate, Backend::jobarray, change_of_array);
  }

  CampaignSurvey survey(const RunSelection& selection = {}) const {
    return survey_campaign(dir.path(), selection);
  }

  /// A line for each finding that no override admits.
  std::string findings(const AuditOverrides& overrides = {},
                       const RunSelection& selection = {}) const {
    std::string lines;
    for (const AuditFinding& finding : audit_campaign(survey(selection), overrides).findings) {
      if (!finding.overridden) lines += finding.subject + ": " + finding.text + "\n";
    }
    return lines;
  }

  test::TempDir dir;

 private:
  int runs_ = 0;
};

}  // namespace assay::workflow

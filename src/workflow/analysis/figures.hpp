#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "workflow/energy/rapl.hpp"
#include "workflow/sdiag/sdiag.hpp"
#include "workflow/store/record.hpp"
#include "workflow/trace/endpoint.hpp"

// What one run's raw files say. Nothing here judges it.
namespace assay::workflow {

/// How many attempts had reached each stage, so many seconds after t0.
struct TaskTally {
  double seconds = 0;
  std::int64_t submitted = 0;
  std::int64_t started = 0;
  std::int64_t ended = 0;
};

/// Submissions at a steady pace that took most of the walltime.
struct SubmitPace {
  double per_minute = 0;
  double share = 0;  ///< of the walltime
};

/// Of the measured attempts. Instants are seconds since 1970.
struct Workload {
  std::string sha256;
  GateState gate;
  std::vector<std::string> gate_faults;
  bool half_line = false;
  std::int64_t rows_with_id = 0;  ///< with a `native_id`, measured or not
  std::map<std::string, std::int64_t> statuses;
  std::optional<double> first_submit;
  std::optional<double> first_start;
  std::optional<double> first_endpoint_start;
  std::optional<std::int64_t> submissions;  ///< sbatch calls for tasks, where tasks are Slurm jobs
  std::optional<double> task_seconds;       ///< time on the nodes
  std::optional<double> core_seconds;       ///< that, times the CPUs asked for
  std::optional<double> cpu_seconds;        ///< that, times the CPUs kept busy
  std::optional<double> peak_bytes;         ///< of the largest task
  std::optional<SubmitPace> pace;
  std::vector<TaskTally> timeline;
};

struct LoadSample {
  double seconds = 0;  ///< after t0
  std::int64_t user = 0;
  std::int64_t root = 0;
};

struct ControllerLoad {
  RpcDelta window;
  Rpcs observer;
  std::int64_t background = 0;     ///< RPCs of everyone but the user, root and the observer
  std::vector<LoadSample> series;  ///< from the first boundary to the second
  std::string series_fault;        ///< why it does not cover the run; empty if it does
  std::optional<std::int64_t> peak_threads;
  std::optional<std::int64_t> peak_agent_queue;
};

struct MeasuredRun {
  std::string label;  ///< venue/repN/backend
  RunRecord record;
  Workload work;
  ControllerLoad load;
  std::optional<Energy> energy;
  std::vector<std::string> faults;  ///< rules that it breaks, which no flag overrides
  std::vector<std::string> notes;

  bool admitted() const { return faults.empty(); }
  double walltime() const { return work.gate.time.value() - record.times.t0; }
  /// The user's and root's together.
  Rpcs total() const {
    return {load.window.user.count + load.window.root.count,
            load.window.user.microseconds + load.window.root.microseconds};
  }
};

/// `name` below a run's folder. A symbolic link on the way, or a pipe or device, is an error.
std::filesystem::path file_in_run(const std::filesystem::path& folder, const std::string& name);

/// A trace in which no endpoint task succeeded is an error.
Workload measure_workload(const std::filesystem::path& folder, const RunRecord& record);
ControllerLoad measure_load(const std::filesystem::path& folder, const RunRecord& record,
                            double endpoint);

/// When one submission's first task was handed over, and when its last ended.
struct SubmitSpan {
  double submit = 0;
  double end = 0;
};

/// `least_gap` is the seconds between submissions that a recorded rate limit enforces.
std::optional<SubmitPace> binding_pace(std::vector<SubmitSpan> spans,
                                       std::optional<double> least_gap, double walltime);

/// The run's own Slurm jobs. HyperQueue's workers are not in the trace, so it has no figure.
std::optional<std::int64_t> own_jobs(const MeasuredRun& run);
/// The jobs of the whole cluster that ended in the window.
std::int64_t ended_jobs(const MeasuredRun& run);

}  // namespace assay::workflow

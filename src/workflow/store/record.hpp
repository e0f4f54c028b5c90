#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "workflow/campaign/backend.hpp"
#include "workflow/trace/endpoint.hpp"

// A run's folder is MONITOR_ROOT/<venue>/rep<N>/<back end>, with `.invalidated-NN` after a replaced
// one. It holds no metric: a report derives them from the raw files.
namespace assay::workflow {

inline constexpr const char* record_name = "run.json";
inline constexpr const char* frozen_trace_name = "trace.txt";
inline constexpr const char* before_name = "sdiag/boundary_before.txt";
inline constexpr const char* after_name = "sdiag/boundary_after.txt";
inline constexpr const char* samples_folder = "sdiag/periodic";  ///< of sdiag_<seconds>.txt
inline constexpr const char* energy_name = "energy.csv";
/// Why a run was aborted or replaced: a `reason` and a `time`.
inline constexpr const char* aborted_name = "aborted.json";
inline constexpr const char* replaced_name = "replaced.json";

/// Seconds since 1970.
struct Instants {
  double before = 0;  ///< the first boundary
  double t0 = 0;
  std::optional<double> submitted;
  std::optional<double> job_start;
  std::optional<double> stop;
  std::optional<double> job_end;
  std::optional<double> drained;
  double after = 0;  ///< the second boundary
  double closed = 0;
};

/// How widely a label's value must be equal.
enum class Reach : std::uint8_t { campaign, replicate, venue, backend };

struct IdentityItem {
  Reach reach = Reach::campaign;
  std::string label;
  std::string value;
};

/// What `close` writes, last of all.
struct RunRecord {
  std::string campaign;
  std::string venue;
  int replicate = 1;
  Backend backend = Backend::native;
  Manager manager = Manager::nextflow;
  std::vector<Backend> declared;
  std::string version;  ///< of the tool; empty if unrecorded
  bool by_hand = false;
  std::optional<int> position;  ///< in its block's random order, from 1

  std::string user;
  std::string observer;
  std::string job;
  Instants times;
  double settle_seconds = 0;
  double sample_seconds = 0;
  std::optional<double> roll_seconds;          ///< the campaign's daily roll, after midnight UTC
  std::optional<std::int64_t> observer_calls;  ///< Slurm commands of ours inside the window

  std::string state;  ///< COMPLETED, ENDPOINT_STOPPED or FAILED
  std::optional<int> exit_code;
  std::optional<int> validator_status;
  std::string censored;  ///< the reason, or empty
  std::string failure;   ///< why the run is not complete, or empty

  Endpoint endpoint;
  std::string trace_sha256;
  std::vector<IdentityItem> identity;
  std::map<std::string, std::string> tuning;
};

/// As `assay.workflow-run/1`.
std::string record_text(const RunRecord& record);
RunRecord parse_record(std::string_view text, const std::string& name);

}  // namespace assay::workflow

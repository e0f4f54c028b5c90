#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

#include "workflow/campaign/campaign.hpp"
#include "workflow/store/events.hpp"
#include "workflow/store/folder.hpp"
#include "workflow/store/marker.hpp"

// A run's state is which of its markers exist. None is ever changed or removed.
namespace assay::workflow::store {

// The observer's files, beside those of record.hpp and events.hpp.
inline constexpr const char* campaign_name = "campaign.toml";
inline constexpr const char* opening_name = "opening.json";
inline constexpr const char* opened_name = "opened.json";
inline constexpr const char* window_name = "window.json";
inline constexpr const char* validation_name = "validation.json";
inline constexpr const char* script_name = "job.sh";
inline constexpr const char* validator_name = "validator";

// The benchmark user's.
inline constexpr const char* handoff_name = "handoff";
inline constexpr const char* launching_name = "handoff/launching.json";
inline constexpr const char* sbatch_output_name = "handoff/sbatch.out";
inline constexpr const char* submitted_name = "handoff/submitted.json";
inline constexpr const char* started_name = "handoff/started.json";
inline constexpr const char* hashes_name = "handoff/hashes.json";
inline constexpr const char* stop_request_name = "handoff/stop_request.json";
inline constexpr const char* cancelled_name = "handoff/cancelled.json";
inline constexpr const char* finished_name = "handoff/finished.json";
inline constexpr const char* live_energy_name = "handoff/energy.csv";

enum class Phase : std::uint8_t { none, opening, open, closing, closed, aborted };
inline constexpr std::array<std::string_view, 6> phase_names{"none",    "opening", "open",
                                                             "closing", "closed",  "aborted"};
std::string name_of(Phase phase);

struct Cell {
  std::string venue;
  int replicate = 1;
  Backend backend = Backend::native;

  std::string backend_name() const { return backend_text(backend); }
};

/// One run of a campaign, whether or not it has begun.
struct Run {
  Campaign campaign;
  Cell cell;
  Account user;
  std::filesystem::path folder;
  std::filesystem::path pipeline_folder;

  Phase phase() const;
  bool has(const char* name) const { return is_present(folder / name); }
  /// The same, past what NFS has cached of the folder.
  bool has_now(const char* name) const;
  uid_t observer() const;

  /// A marker of the observer's, which must exist.
  Marker observed(const char* name) const;
  /// One of the benchmark user's.
  std::optional<Marker> handed_off(const char* name) const;
  bool mark(const char* name, Members members) const;

  /// Appends to the observer's log of events.
  void log(std::string_view event, std::string_view detail = "") const;
  /// The line that runs a step on it.
  std::string command(std::string_view step) const;
};

/// Under `campaign` as it is now. A venue or back end that it cannot have is a usage error.
Run run_of(Campaign campaign, Cell cell);
/// Under the campaign as `open` froze it.
Run run_in(const std::filesystem::path& folder);
/// The same by the folder's name, for giving up a run whose first marker is damaged. Relative paths
/// start at `campaign_file`; if that is empty, the campaign's roots must be absolute.
Run run_named_like(const std::filesystem::path& folder, const std::filesystem::path& campaign_file);

// One treatment at a time on a cluster. The lock belongs to a run, not to a process: it lasts from
// `open` to that run's `close` or `abort`, and never goes stale by itself.

/// The folder of the run that holds the lock of the campaign's cluster.
std::optional<std::string> lock_holder(const Campaign& campaign);
bool holds_lock(const Run& run);

/// Refuses if another run holds it.
void require_no_other_holder(const Run& run);
/// Refuses likewise. A run may take its own lock again.
void take_lock(const Run& run);
/// Does nothing unless this run holds it.
void release_lock(const Run& run);

base::Error lock_is_held(const Campaign& campaign, const std::string& holder);

}  // namespace assay::workflow::store

#pragma once

#include <initializer_list>
#include <memory>
#include <optional>
#include <string>

#include "base/folder_lock.hpp"
#include "workflow/steps/steps.hpp"
#include "workflow/store/run.hpp"

// What the steps ask before they act.
namespace assay::workflow::steps {

using store::Phase;

inline base::Error refusal(const std::string& cause, std::string fix) {
  return {base::Exit::failed, cause, std::move(fix)};
}

/// Also has this process make files that the benchmark user can read but not change.
void act_as_observer(const Run& run);
void require_benchmark_user(const Run& run, std::string_view step);
void require_phase(const Run& run, std::initializer_list<Phase> phases, std::string_view step);
void require_same_version(const Run& run);
void require_reason(const std::string& reason);

/// Keeps a second process from the same work for as long as it lives.
std::unique_ptr<base::FolderLock> take_turn(const std::filesystem::path& folder);

/// `run` opens no sooner than this after a roll that it has waited for.
inline constexpr base::Seconds pause_after_roll{60};
/// How long until sdiag's daily roll, if that is at most `lead` plus the guard.
std::optional<base::Seconds> roll_is_near(const Timing& timing, base::Seconds lead, double now);

/// The main job's id, from whichever of the benchmark user's files has it.
std::optional<std::string> main_job(const Run& run);

std::string abort_command(const Run& run);

// What `open` makes sure of before it creates anything.

/// That the observer has the rights it needs, and the benchmark user can change nothing it uses.
void check_setup(const store::Run& run);

/// The validator's bytes, if only the observer or root could have written them.
std::string trusted_validator(const store::Run& run);

/// That this is the campaign's cluster, the user has no job on it, and sdiag has a row for them.
/// Returns Slurm's version.
std::string check_cluster(const store::Run& run);

}  // namespace assay::workflow::steps

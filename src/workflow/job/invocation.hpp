#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/command.hpp"
#include "workflow/job/tuning.hpp"

// How a manager is started on a back end. Paths are relative to the run's folder, so that all of
// it is equal from run to run.
namespace assay::workflow {

inline constexpr const char* nextflow_log_name = "nextflow.log";
inline constexpr const char* manager_work_folder = "work";
/// In it, a file for each of Snakemake's Slurm jobs: its start, then its end and exit code.
inline constexpr const char* task_notes_folder = "task-notes";

inline constexpr const char* task_note_name = "task-note.sh";

/// Whether tasks run in further Slurm jobs, and not in the main one.
inline bool submits_jobs(Backend backend) {
  return backend != Backend::local && backend != Backend::flux;
}

struct Invocation {
  std::vector<std::string> argv;
  std::vector<std::string> settings;         ///< the words of `argv` that depend on the back end
  std::map<std::string, std::string> files;  ///< to write first, by name
  base::Variables variables;
  std::string folder;  ///< where the manager starts
};

/// Whether an argument of the user's would undo a setting of ours, or reuse earlier work.
bool is_reserved_argument(Manager manager, const std::string& word);

/// Bad tuning is a usage error.
Invocation invocation_of(const Campaign& campaign, Backend backend);

/// A Groovy literal in which nothing is interpolated.
std::string groovy_text(std::string_view text);

}  // namespace assay::workflow

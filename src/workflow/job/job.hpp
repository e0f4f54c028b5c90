#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "workflow/campaign/campaign.hpp"

// What happens inside a run's main job, as the benchmark user.
namespace assay::workflow {

struct JobSetting {
  const Campaign& campaign;
  Backend backend;
  std::filesystem::path folder;  ///< the run's folder below the pipeline root
};

/// In that folder. Either manager's tasks are written in Nextflow's format.
inline constexpr const char* live_trace_name = "trace.txt";

/// sbatch's options for the size of the main job.
std::vector<std::string> main_job_shape(const Campaign& campaign, Backend backend);

/// What an audit must find equal, by label: the settings that Assay writes for the back end, with
/// no path of one run in them.
std::map<std::string, std::string> backend_identity(const Campaign& campaign, Backend backend);

struct JobEnd {
  int exit_code = 0;           ///< the manager's own
  std::string teardown_fault;  ///< empty if the back end ended cleanly
};

/// Starts the back end, runs the manager, and takes both down, after a stop signal too. The run's
/// own leftover jobs are cancelled by id, with no query.
JobEnd run_pipeline(const JobSetting& setting);

}  // namespace assay::workflow

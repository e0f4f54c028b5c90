#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "base/command.hpp"
#include "workflow/store/run.hpp"

// The observer's dealings with Slurm. Once a run's folder exists, each call is logged there.
namespace assay::workflow::steps {

/// The stdout of a Slurm command. Any failure is an error, and never an empty answer.
std::string ask_slurm(const store::Run& run, const base::Command& command);

struct QueuedJob {
  std::string id;
  std::filesystem::path folder;
};
/// The benchmark user's jobs that have not ended, in any account or partition.
std::vector<QueuedJob> queued_jobs(const store::Run& run);
/// "2 jobs (17, 18)".
std::string describe_jobs(const std::vector<QueuedJob>& jobs);

/// sdiag's output, untouched.
std::string ask_sdiag(const store::Run& run);

/// The benchmark user's share, as sshare prints it.
std::string ask_sshare(const store::Run& run);
/// Sets the raw usage to zero and waits until Slurm shows that. Returns a transcript.
std::string zero_usage(const store::Run& run);

/// The few variables of this process that pass to the benchmark user's, each as NAME=VALUE.
std::vector<std::string> passed_variables();
/// `argv` with those variables and the user's own name and home, and no others.
base::Command in_plain_environment(std::vector<std::string> argv, const store::Account& user,
                                   const std::vector<std::string>& variables);
/// The same, and as that user. It needs root.
base::Command as_user(const store::Account& user, const std::vector<std::string>& argv);

/// Leaves a process behind that samples sdiag until the window closes, unless one is there.
void start_sampler(const store::Run& run);
bool sampler_is_alive(const store::Run& run);
/// Returns once it has ended.
void stop_sampler(const store::Run& run);

/// Adds sdiag's output to the run's series, unless that second has one.
void keep_sample(const store::Run& run, const std::string& text);

}  // namespace assay::workflow::steps

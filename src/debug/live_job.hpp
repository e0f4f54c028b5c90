#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "base/command.hpp"
#include "base/settings.hpp"
#include "proctable/table.hpp"

namespace assay::debug {

/// Ranks that are running now, whoever started them.
struct LiveJob {
  std::string title;  ///< "job 4412", "the run of ./app"
  proctable::Table table;
  /// By rank. With the pid it names one process for good; see base::ProcessInfo.
  std::vector<std::uint64_t> start_ticks;
  /// The folder of the launch's records. Empty if the ranks have no `assay-rank` above them.
  std::filesystem::path records;

  /// The command that runs `argv` once on each of these hosts of the table, beside the ranks.
  std::function<base::Command(const std::vector<std::string>& hosts,
                              const std::vector<std::string>& argv)>
      on_hosts;
  /// The command that runs `argv` on one host, with our stdin and, if that is one, our terminal.
  std::function<base::Command(const std::string& host, const std::vector<std::string>& argv)>
      interactively;
};

/// `--job`, `--cluster` and the like, for every command that calls `find_live_job`.
std::vector<base::OptionGroup> live_job_options();

/// The job of `--job`, the launch that is live in `folder`, or with neither this user's only live
/// launch. Throws if there is none, or several, which it then lists.
LiveJob find_live_job(const base::Settings& settings, const std::filesystem::path& folder);

}  // namespace assay::debug

#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/command.hpp"
#include "base/id_set.hpp"
#include "base/settings.hpp"
#include "proctable/table.hpp"

namespace assay::launch {
struct Target;
}

namespace assay::debug {

/// Ranks that are running now, whoever started them.
struct LiveJob {
  std::string title;  ///< "job 4412", "the run of ./app"
  proctable::Table table;
  /// By rank. With the pid it names one process for good; see base::ProcessInfo.
  std::vector<std::uint64_t> start_ticks;
  /// The folder of the launch's records. Empty if the ranks have no `assay-rank` above them.
  std::filesystem::path records;

  /// What the scheduler calls a host of the table.
  std::function<std::string(const std::string& host)> node_of;
  /// The command that runs `argv` once on each of these hosts of the table, beside the ranks. A
  /// last word may be added, which tells each its node's name; see rank::node_name.
  std::function<base::Command(const std::vector<std::string>& hosts,
                              const std::vector<std::string>& argv)>
      on_hosts;
  /// The command that runs `argv` on one host, with our stdin and, if that is one, our terminal.
  std::function<base::Command(const std::string& host, const std::vector<std::string>& argv)>
      interactively;

  /// Ranks that have ended, or whose node gave no answer. Their pids may be others' by now.
  base::IdSet absent;
  bool is_ours = false;  ///< an Assay has launched it, and may be timing it
};

/// `--job`, `--cluster` and the like, for every command that calls `find_live_job`.
std::vector<base::OptionGroup> live_job_options();

/// The job of `--job`, the launch that is live in `folder`, or with neither this user's only live
/// launch. Throws if there is none, or several, which it then lists.
LiveJob find_live_job(const base::Settings& settings, const std::filesystem::path& folder);

/// A launch of `ranks` ranks as its start records have it, without asking any node: under a script
/// the pid is the script's. Nothing until every rank has started. What `target` points to must
/// outlive the result.
std::optional<LiveJob> launched_job(const std::filesystem::path& records, int ranks,
                                    const launch::Target& target);

}  // namespace assay::debug

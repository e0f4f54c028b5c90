#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "base/settings.hpp"
#include "debug/live_job.hpp"
#include "launch/launch.hpp"

// `assay debug`: what is done with a launch's held ranks, or with a running job.
namespace assay::debug {

struct Session {
  std::optional<base::Value> rank;  ///< to open gdb on, in place of serving a tool
  std::vector<std::string> gdb;     ///< the program, and the user's arguments for it
  std::string program;
  bool waits = false;
  base::Seconds hold{};
  bool keeps_stdout_clear = false;
};

/// Those of the command's own, then `for_launch`, then what else `find_live_job` reads.
std::vector<base::OptionGroup> session_options(const std::vector<base::OptionGroup>& for_launch);
Session resolve_session(const base::Layer& flags, bool keeps_stdout_clear);

/// For a launch of `ranks` ranks. `session` must outlive the result.
launch::Hold hold_for(const Session& session, int ranks);

struct Attached {
  int ranks = 0;
  int status = 0;  ///< gdb's
};

/// Serves the job that `find_live_job` finds until it ends or the tool has left, or runs gdb on
/// one of its ranks. Nothing here signals or traces a rank.
Attached attach_session(const Session& session, const base::Layer& flags,
                        const std::filesystem::path& folder);

/// `session.rank`, checked against a job's size.
int chosen_rank(const Session& session, int ranks);

/// Runs gdb on `session.rank`, on its node, and returns gdb's status. With `held`, gdb releases the
/// job's ranks once it has attached.
int run_gdb(const Session& session, const LiveJob& job, bool held);

}  // namespace assay::debug

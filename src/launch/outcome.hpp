#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/id_set.hpp"
#include "base/supervise.hpp"
#include "rank/mpi_library.hpp"

namespace assay::launch {

struct RankOutcome {
  bool started = false;
  std::string host;
  pid_t pid = 0;
  int local = 0;
  base::IdSet cpus;
  std::optional<rank::MpiFamily> loaded_mpi;  ///< only in an inspected run
  std::optional<base::Ending> end;
};

/// The evidence of one run.
struct Outcome {
  std::vector<RankOutcome> ranks;
  std::optional<base::Ending> launcher;  ///< absent for a plain command
  base::Seconds elapsed{};
  std::uint64_t log_begin = 0;  ///< the ranks' output in the log
  std::uint64_t log_end = 0;
  std::uint64_t log_line = 1;
  std::string last_lines;
  std::string launcher_errors;
  std::optional<std::string> repeated_rank;  ///< set if two processes claimed one rank
};

/// Why the run does not count, if it does not. Only an end record from every rank, each of a
/// process that exited with 0 by itself, makes a run good.
std::optional<std::string> failure_of(const Outcome& outcome);

/// Whether a rank failed or timed out of its own accord, and was not ended from outside.
bool failed_by_itself(const Outcome& outcome);
/// Host and pid of each process that SIGKILL did not end. The host is empty for this one.
std::vector<std::pair<std::string, pid_t>> survivors_of(const Outcome& outcome);
bool was_suspended(const Outcome& outcome);
/// The shell's or the loader's "not found" or "not executable".
bool could_not_start(const Outcome& outcome);

}  // namespace assay::launch

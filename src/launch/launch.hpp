#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "base/command.hpp"
#include "launch/log.hpp"
#include "launch/mpi.hpp"
#include "launch/outcome.hpp"
#include "placement/plan.hpp"

namespace assay::launch {

enum class Launcher : std::uint8_t { automatic, none, mpirun, srun, flux };
inline constexpr std::array<std::string_view, 5> launcher_names{"auto", "none", "mpirun", "srun",
                                                                "flux"};

/// A command and how its ranks start.
struct Program {
  base::Command command;
  Launcher launcher = Launcher::none;
  std::optional<Mpi> mpi;
  std::vector<std::string> launcher_arguments;
};

struct Request {
  /// Absent for a plain local command, which runs without `assay-rank`.
  std::optional<placement::Plan> plan;
  std::optional<base::Seconds> timeout;
  std::filesystem::path records;  ///< a folder of this run's own, which every node can see
  std::string mark;               ///< see base::mark_variable; empty for none
  bool inspect = false;
};

/// Exactly what `launch` runs.
base::Command launch_command(const Program& program, const Request& request);

/// Runs the program once, and appends its output to `log`. No local process of the run is alive
/// afterwards, but for those that the outcome names as survivors.
Outcome launch(const Program& program, const Request& request, Log& log);

}  // namespace assay::launch

#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "base/id_set.hpp"
#include "base/units.hpp"

namespace assay::rank {

/// What `assay-rank` is told, all of it in argv: mpirun over ssh drops variables.
struct Instructions {
  std::filesystem::path records;  ///< the run's folder
  std::string launcher;           ///< whose variables give the rank: see `identify`
  int size = 1;                   ///< ranks in all
  /// With no launcher, `assay-rank` itself starts these ranks on its node.
  base::IdSet start;
  std::vector<base::IdSet> cpus;  ///< by local rank; none leaves the ranks unbound
  std::optional<base::Seconds> timeout;
  bool inspect = false;  ///< watch the rank as it runs, which perturbs it
  std::vector<std::string> command;
};

std::vector<std::string> to_arguments(const Instructions& instructions);
Instructions parse_arguments(const std::vector<std::string>& arguments);

struct Identity {
  int rank = 0;
  int local = 0;
};

/// Reads the variables of the named launcher alone, since those of an outer one are inherited.
Identity identify(const std::string& launcher);

}  // namespace assay::rank

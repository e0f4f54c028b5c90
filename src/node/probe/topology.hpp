#pragma once

#include <filesystem>
#include <optional>

#include "base/command.hpp"
#include "placement/plan.hpp"

namespace assay::node {

struct TopologySource {
  /// A topology that hwloc recorded, in place of this machine's. Its GPUs are those in the file,
  /// and this process's affinity does not apply, unless HWLOC_THISSYSTEM says that it is this one.
  std::optional<std::filesystem::path> xml;
  bool gpus = false;  ///< looking for them may wake a driver
  base::Variables environment;
  std::filesystem::path sys = "/sys";
};

/// The part of a node that this process may use, by hwloc. Its `host` is left empty.
placement::NodeShape read_shape(const TopologySource& source);

}  // namespace assay::node

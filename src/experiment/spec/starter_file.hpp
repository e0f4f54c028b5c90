#pragma once

#include <string>
#include <vector>

#include "experiment/spec/spec.hpp"

// The commented experiment file that `assay init` writes.
namespace assay::experiment {

struct StarterFile {
  std::string text;
  std::vector<std::string> withheld;  ///< variables that look secret, whose values it lacks
};

/// Read back, it gives the spec that `given` does. Without commands it is a template of every key.
/// What `compare` would refuse on any machine is a usage error.
StarterFile starter_file(Given given);

}  // namespace assay::experiment

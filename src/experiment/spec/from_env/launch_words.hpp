#pragma once

#include <string>
#include <vector>

#include "base/settings.hpp"

// The original splices text into an mpirun line. These take such text apart again.
namespace assay::experiment {

/// Split and unquoted as a shell would. What only a shell could carry out is an error.
std::vector<std::string> plain_words(const base::Value& line);

/// An arm's `env`, `launcher-arg` and `command`, from `-x NAME=VALUE ... PROGRAM ARGUMENT...`.
base::Layer arm_from_launch_line(const base::Value& line);

}  // namespace assay::experiment

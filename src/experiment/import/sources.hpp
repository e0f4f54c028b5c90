#pragma once

#include <string>
#include <vector>

#include "experiment/import/request.hpp"

namespace assay::experiment {

/// Reads each file once, so that it may be a pipe. A log of the original's brings its rotated
/// parts.
std::vector<Source> read_sources(const std::vector<std::string>& operands);

/// `name`, with a number after it if `taken` has it in any letter case.
std::string unused_name(const std::string& name, const std::vector<std::string>& taken);

}  // namespace assay::experiment

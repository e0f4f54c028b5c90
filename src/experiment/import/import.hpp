#pragma once

#include <string>
#include <vector>

#include "experiment/import/request.hpp"
#include "experiment/model/history.hpp"

namespace assay::experiment {

/// Data that was measured elsewhere, as a history of one scale. An operand is a file, ARM=FILE, or
/// a folder of the original's logs. The files' content gives their format, which they must share.
History import_files(const std::vector<std::string>& operands, const ImportRequest& request);

/// The same for files that are already read, and which it consumes.
History import_sources(std::vector<Source> sources, const ImportRequest& request);

}  // namespace assay::experiment

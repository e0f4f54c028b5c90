#pragma once

#include <string>
#include <vector>

#include "experiment/view/timeline.hpp"

namespace assay::overnight {

/// Whether `place` has no results of its own, but folders below it have.
bool is_folder_of_results(const std::string& place);

/// The comparisons and studies in or below `places`, each once. One that cannot be read is left
/// out with its cause; it is a usage error only if none can.
experiment::Timeline gather_timeline(const std::vector<std::string>& places);

}  // namespace assay::overnight

#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "node/probe/probe.hpp"

// A cache of the shapes of one job's nodes, which saves `assay run` a launch. A stale entry cannot
// mislead: `assay-rank` refuses CPUs that it cannot have, and the audit looks at the rest.
namespace assay::launch {

/// Empty unless the file has all of `names`.
std::map<std::string, node::Answer> recall_shapes(const std::filesystem::path& file,
                                                  const std::vector<std::string>& names);

/// Does nothing for an empty path, or where it cannot write. Entries a week old are removed.
void remember_shapes(const std::filesystem::path& file,
                     const std::map<std::string, node::Answer>& answers);

}  // namespace assay::launch

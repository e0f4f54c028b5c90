#pragma once

#include <filesystem>
#include <set>
#include <string>

namespace assay::experiment {

/// A guess at what a run opens, for when it cannot be watched: the files whose names stand in
/// `files`, and so on in those. A name is tried in `folder`, and beside the file that has it.
std::set<std::string> mentioned_files(const std::set<std::string>& files,
                                      const std::filesystem::path& folder);

}  // namespace assay::experiment

#pragma once

#include <filesystem>
#include <set>
#include <string>

namespace assay::experiment {

/// Whether `path` is `folder`, or lies below it, by their names alone.
bool lies_in(const std::string& path, const std::string& folder);

/// A host's own state, a batch job's log, or where Assay's own output goes.
bool is_never_input(const std::string& path);

struct Tree {
  std::set<std::string> files;
  std::set<std::string> folders;  ///< with the root
};

/// The first few thousand entries, the nearest first, but for results and hidden folders.
Tree tree_of(const std::string& folder);

/// A fingerprint of the names in a folder; with `endings` such as ".dat", of those names alone.
std::string listing_of(const std::string& folder, const std::set<std::string>& endings = {});
bool has_listing(const std::string& folder, const std::string& fingerprint);

}  // namespace assay::experiment

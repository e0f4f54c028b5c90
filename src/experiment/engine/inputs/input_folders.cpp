#include "experiment/engine/inputs/input_folders.hpp"

#include <deque>

#include "base/hash.hpp"
#include "base/text.hpp"
#include "experiment/store/results_folder.hpp"

namespace assay::experiment {
namespace {

constexpr std::size_t most_entries = 5000;

// Sorted. Nothing for a folder that has too many, since which come first is up to the file system.
Tree entries_of(const std::string& folder) {
  Tree entries;
  std::error_code ignored;
  std::size_t count = 0;
  for (std::filesystem::directory_iterator entry(folder, ignored), end; entry != end;
       entry.increment(ignored)) {
    const std::filesystem::path& path = entry->path();
    if (++count > most_entries) return {};
    if (is_never_input(path)) continue;
    if (entry->is_regular_file(ignored)) {
      entries.files.insert(path);
    } else if (entry->is_directory(ignored) && !path.filename().string().starts_with('.') &&
               !exists(path / journal_name, ignored)) {
      entries.folders.insert(path);
    }
  }
  return entries;
}

}  // namespace

bool lies_in(const std::string& path, const std::string& folder) {
  return (path + "/").starts_with(folder.ends_with('/') ? folder : folder + "/");
}

bool is_never_input(const std::string& path) {
  static const std::set<std::string> own_output = [] {
    std::error_code ignored;
    return std::set<std::string>{std::filesystem::read_symlink("/proc/self/fd/1", ignored),
                                 std::filesystem::read_symlink("/proc/self/fd/2", ignored)};
  }();
  return own_output.contains(path) || is_listed("other-files", path);
}

Tree tree_of(const std::string& folder) {
  Tree tree;
  for (std::deque<std::string> left{folder};
       !left.empty() && tree.files.size() + tree.folders.size() < most_entries; left.pop_front()) {
    Tree entries = entries_of(left.front());
    tree.folders.insert(left.front());
    tree.files.merge(entries.files);
    for (const std::string& below : entries.folders) {
      if (std::error_code ignored; !std::filesystem::is_symlink(below, ignored))
        left.push_back(below);
    }
  }
  return tree;
}

// HASH, or HASH/ENDING/ENDING.
std::string listing_of(const std::string& folder, const std::set<std::string>& endings) {
  Tree entries = entries_of(folder);
  entries.files.merge(entries.folders);
  std::string names;
  for (const std::filesystem::path path : entries.files) {
    if (endings.empty() || endings.contains(path.extension()))
      names += path.filename().string() + "/";
  }
  std::string fingerprint = base::sha256(names).substr(0, 16);
  for (const std::string& ending : endings) fingerprint += "/" + ending;
  return fingerprint;
}

bool has_listing(const std::string& folder, const std::string& fingerprint) {
  const auto parts = base::split(fingerprint, '/');
  std::set<std::string> endings;
  for (std::size_t i = 1; i < parts.size(); ++i) endings.emplace(parts[i]);
  return listing_of(folder, endings) == fingerprint;
}

}  // namespace assay::experiment

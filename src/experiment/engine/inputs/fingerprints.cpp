#include "experiment/engine/inputs/fingerprints.hpp"

#include <fnmatch.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>

#include <fmt/format.h>

#include "base/command.hpp"
#include "base/file.hpp"
#include "base/hash.hpp"
#include "base/text.hpp"
#include "deps/installs/active.hpp"
#include "experiment/engine/inputs/input_folders.hpp"

namespace assay::experiment {
namespace {

// Reading more would hold up the start, and push other files out of the page cache.
constexpr off_t largest_hashed = off_t{1} << 30;

std::vector<std::string> patterns_in(const std::string& list) {
  const std::string text = base::read_file(base::shared_folder() / "inputs" / (list + ".txt"));
  std::vector<std::string> patterns;
  for (const std::string_view line : base::split(text, '\n')) {
    for (const std::string_view word : base::words(line.substr(0, line.find('#'))))
      patterns.emplace_back(word);
  }
  return patterns;
}

}  // namespace

std::string fingerprint_of(const std::filesystem::path& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return std::string(missing_fingerprint);
  if (status.st_size > largest_hashed || !S_ISREG(status.st_mode) ||
      access(path.c_str(), R_OK) != 0) {
    return fmt::format("size:{} modified:{}", status.st_size, status.st_mtim.tv_sec);
  }
  return "sha256:" + base::sha256_of_file(path);
}

std::string date_of(const std::string& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return std::string(missing_fingerprint);
  return fmt::format("dated:{}.{:09} size:{}", status.st_mtim.tv_sec, status.st_mtim.tv_nsec,
                     status.st_size);
}

std::string stamp_of(const std::string& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return "";
  return fmt::format("{} {} {}.{} {}.{}", status.st_ino, status.st_size, status.st_mtim.tv_sec,
                     status.st_mtim.tv_nsec, status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
}

Inputs fingerprints_of(const std::set<std::string>& files, Role role) {
  std::multimap<std::uintmax_t, std::string> by_size;
  for (const std::string& file : files) {
    std::error_code failure;
    const std::uintmax_t size = std::filesystem::file_size(file, failure);
    if (!failure) by_size.emplace(size, file);
  }
  Inputs inputs;
  std::uintmax_t total = 0;
  for (const auto& [size, file] : by_size) {
    total += size;
    inputs[file] = {role, total > largest_hashed ? date_of(file) : fingerprint_of(file)};
  }
  return inputs;
}

bool is_unchanged(const std::string& path, const Input& input) {
  const std::string& was = input.fingerprint;
  if (input.role == Role::install)
    return installs::line_changes(was, installs::fingerprint_line(path)).empty();
  if (input.role == Role::folder) return has_listing(path, was);
  const bool is_dated = input.role == Role::probed || was.starts_with("dated:");
  return was == (is_dated ? date_of(path) : fingerprint_of(path));
}

std::string describe_input(const std::string& path, Role role) {
  constexpr std::array nouns{"the program", "the library", "the dependency",       "the file",
                             "the install", "the file",    "the list of files in", "the file"};
  return fmt::format("{} {}", nouns.at(static_cast<std::size_t>(role)), path);
}

bool is_listed(const std::string& list, const std::string& name) {
  static std::map<std::string, std::vector<std::string>> lists;
  if (!lists.contains(list)) lists[list] = patterns_in(list);
  for (const std::string& pattern : lists[list]) {
    const bool is_exception = pattern.starts_with('!');
    if (fnmatch(pattern.c_str() + (is_exception ? 1 : 0), name.c_str(), 0) == 0)
      return !is_exception;
  }
  return false;
}

}  // namespace assay::experiment

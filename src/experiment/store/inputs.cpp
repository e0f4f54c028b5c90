#include "experiment/store/inputs.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <array>

#include <fmt/format.h>

#include "base/command.hpp"
#include "base/error.hpp"
#include "base/hash.hpp"
#include "base/text.hpp"
#include "experiment/store/stored_text.hpp"
#include "installs/active.hpp"

namespace assay::experiment {
namespace {

// Reading more would hold up the start, and push other files out of the page cache.
constexpr off_t largest_hashed = off_t{1} << 30;

std::string describe_input(const std::string& path, Role role) {
  constexpr std::array nouns{"the program", "the library", "the dependency", "the file",
                             "the install"};
  return fmt::format("{} {}", nouns.at(static_cast<std::size_t>(role)), path);
}

std::string stamp_of(const std::string& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return "missing";
  return fmt::format("{} {} {}.{} {}.{}", status.st_ino, status.st_size, status.st_mtim.tv_sec,
                     status.st_mtim.tv_nsec, status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
}

bool is_unchanged(const std::string& path, const Input& input) {
  if (input.role != Role::install) return fingerprint_of(path) == input.fingerprint;
  return installs::line_changes(input.fingerprint, installs::fingerprint_line(path)).empty();
}

}  // namespace

std::string fingerprint_of(const std::filesystem::path& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return "missing";
  if (status.st_size > largest_hashed || access(path.c_str(), R_OK) != 0) {
    return fmt::format("size:{} modified:{}", status.st_size, status.st_mtim.tv_sec);
  }
  return "sha256:" + base::sha256_of_file(path);
}

std::vector<std::string> changed_inputs(const Inputs& before, const Inputs& now) {
  Inputs by_stored_path;
  for (const auto& [path, input] : now) {
    // Of two paths that are stored alike, the journal has kept only one.
    if (!by_stored_path.emplace(as_stored(path), input).second)
      return {describe_input(path, input.role) + " cannot be told from another in the journal"};
  }
  std::vector<std::string> changes;
  for (const auto& [path, input] : before) {
    const auto found = by_stored_path.find(path);
    if (found == by_stored_path.end()) {
      changes.push_back(describe_input(path, input.role) + " is gone or no longer used");
    } else if (input.role == Role::install) {
      base::append(changes, installs::fingerprint_changes({{path, input.fingerprint}},
                                                          {{path, found->second.fingerprint}}));
    } else if (found->second.fingerprint != input.fingerprint) {
      changes.push_back(describe_input(path, input.role) + " has changed");
    }
  }
  for (const auto& [path, input] : by_stored_path) {
    if (input.role != Role::argument && !before.contains(path)) {
      changes.push_back(describe_input(path, input.role) + " is new");
    }
  }
  return changes;
}

InputWatch::InputWatch(Inputs inputs) : inputs_(std::move(inputs)) {
  for (const auto& [path, input] : inputs_) stamps_[path] = stamp_of(path);
}

std::vector<std::string> InputWatch::check(bool learning) {
  std::vector<std::string> outputs;
  for (const auto& [path, input] : inputs_) {
    const std::string stamp = stamp_of(path);
    if (stamps_[path] == stamp) continue;
    if (is_unchanged(path, input)) {
      stamps_[path] = stamp;
      continue;
    }
    if (input.role == Role::argument && learning) {
      outputs.push_back(path);
      continue;
    }
    throw base::Error(
        base::Exit::failed, describe_input(path, input.role) + " changed during the experiment",
        "put it back and run the same command to go on, or run it as it is to start anew" +
            (input.role == Role::argument
                 ? "; if the runs themselves write it, pass --writes " + base::quote(path)
                 : ""));
  }
  for (const std::string& path : outputs) inputs_.erase(path);
  return outputs;
}

}  // namespace assay::experiment

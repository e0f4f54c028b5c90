#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

// What a result depends on. docs/inputs.md has the rules.
namespace assay::experiment {

enum class Role : std::uint8_t {
  program,
  library,
  dependency,  ///< `--depends`
  argument,    ///< a file that a command names, which may turn out to be one that it writes
  install,     ///< the prefix of an active dependency, with its fingerprint's line
  opened,      ///< a file that the warm-up read, or that lies in a named folder
  folder,      ///< the names in a folder
  probed,      ///< a file that the warm-up only looked for, or at
  variables,   ///< an arm's environment
  unseen,      ///< its fingerprint says why an arm may have further inputs
};

/// Whether only running shows such an input, so that a start cannot list it beforehand.
inline bool is_learnt(Role role) {
  return role == Role::opened || role == Role::folder || role == Role::probed;
}

struct Input {
  Role role = Role::argument;
  std::string fingerprint;  ///< of a file: "sha256:…", or its size and time
};

/// By absolute path, or by a phrase for what is no file.
using Inputs = std::map<std::string, Input>;

inline constexpr std::string_view missing_fingerprint = "missing";

std::string fingerprint_of(const std::filesystem::path& path);
/// A fingerprint for which the file is not read.
std::string date_of(const std::string& path);
/// It changes with any write to the file, and is never stored.
std::string stamp_of(const std::string& path);
/// Once a gibibyte has been read, the larger files get only their dates.
Inputs fingerprints_of(const std::set<std::string>& files, Role role);

/// For a file, a folder or an install.
bool is_unchanged(const std::string& path, const Input& input);
/// "the library /usr/lib/libm.so".
std::string describe_input(const std::string& path, Role role);

/// Whether a name matches the patterns in share/inputs/`list`.txt.
bool is_listed(const std::string& list, const std::string& name);

}  // namespace assay::experiment

#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace assay::experiment {

enum class Role : std::uint8_t {
  program,
  library,
  dependency,  ///< `--depends`
  argument,    ///< a file that a command names, which may turn out to be one that it writes
  install,     ///< the prefix of an active dependency, with its fingerprint's line
};

struct Input {
  Role role = Role::argument;
  std::string fingerprint;  ///< "sha256:…", or size and time for a very large file
};

/// By absolute path.
using Inputs = std::map<std::string, Input>;

/// "missing" for a file that is not there.
std::string fingerprint_of(const std::filesystem::path& path);

/// One phrase for each input that differs. An argument that is new is no change, since the runs
/// may have made it.
std::vector<std::string> changed_inputs(const Inputs& before, const Inputs& now);

/// Notices, for the price of a stat each, inputs that change while an experiment runs.
class InputWatch {
 public:
  explicit InputWatch(Inputs inputs);

  /// Throws if an input has changed. With `learning`, as during the first runs, a changed argument
  /// is instead taken for an output: it is returned, and watched no more.
  std::vector<std::string> check(bool learning);

 private:
  Inputs inputs_;
  std::map<std::string, std::string> stamps_;
};

}  // namespace assay::experiment

#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

namespace assay::base {

/// Assay's exit codes. A stop by signal n is 128 + n.
enum class Exit : std::uint8_t {
  done = 0,
  failed = 1,
  usage = 2,
  gate = 3,
  unfinished = 4,
  too_many_ranks = 12,
  no_gpu = 13,
  mismatch = 14,
  try_later = 75,
  timed_out = 124,
};

/// The one error type: thrown where a fault is found, printed in `main` alone.
class Error : public std::runtime_error {
 public:
  Error(Exit exit, const std::string& message, std::string fix)
      : std::runtime_error(message), exit_(exit), fix_(std::move(fix)) {}

  Exit exit() const { return exit_; }
  int exit_code() const { return static_cast<int>(exit_); }
  const std::string& fix() const { return fix_; }

  /// A further member of the object that `--json` prints.
  struct Field {
    std::string name;
    std::string json;
  };
  const std::vector<Field>& fields() const { return fields_; }
  Error with(std::string name, std::string json) && {
    fields_.push_back({std::move(name), std::move(json)});
    return std::move(*this);
  }

 private:
  Exit exit_;
  std::string fix_;
  std::vector<Field> fields_;
};

inline Error usage_error(const std::string& message, std::string fix) {
  return {Exit::usage, message, std::move(fix)};
}

/// "`action`: <text of errno>", with a fix that suits errno.
Error system_error(const std::string& action, Exit exit = Exit::failed);

}  // namespace assay::base

#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "base/error.hpp"

namespace assay::doctor {

/// Thrown by a check that cannot run. It has neither passed nor failed.
struct CannotRun : base::Error {
  CannotRun(const std::string& why, std::string fix)
      : base::Error(base::Exit::done, why, std::move(fix)) {}
};

class Checks {
 public:
  /// `look` returns what it found, or throws what is wrong. It is not called unless the checks that
  /// it `needs` have passed.
  void run(const std::string& name, const std::vector<std::string>& needs,
           const std::function<std::string()>& look);

  bool any_failed() const;
  std::string present(bool json, const char* schema = "assay.doctor/1") const;

 private:
  enum class State : std::uint8_t { ok, failed, skipped };
  struct Check {
    std::string name;
    State state;
    std::string detail;
    std::string fix;
  };
  std::vector<Check> checks_;
};

}  // namespace assay::doctor

#pragma once

#include <string>

#include "base/error.hpp"

namespace assay::test {

/// "EXIT: message | fix" of the Error that `action` throws, for matching; empty if it throws none.
template <typename Action>
std::string thrown(const Action& action) {
  try {
    action();
  } catch (const base::Error& error) {
    return std::to_string(error.exit_code()) + ": " + error.what() + " | " + error.fix();
  }
  return "";
}

}  // namespace assay::test

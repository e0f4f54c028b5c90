#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "apps/judge/judge.hpp"

namespace assay::apps {

/// What one check says of one run.
struct Finding {
  enum class Kind : std::uint8_t {
    holds,
    left_out,     ///< its `unless` matched
    collected,    ///< the numbers of an `agrees` check
    condemned,    ///< wrong, even if the run did not finish: NaN, or a forbidden line
    incomplete,   ///< what it needs is missing, repeated or cut short
    off,          ///< a number is out of its bounds
    unconfirmed,  ///< the program or a script did not approve
  };
  Kind kind = Kind::holds;
  std::string why;  ///< without the check's name
  std::vector<double> numbers;
};

Finding examine(const Check& check, const Evidence& evidence);

/// How `numbers` differ from `expected` by more than the check's tolerance, if they do.
std::optional<std::string> difference(const Check& check, const std::vector<double>& numbers,
                                      const std::vector<double>& expected);

}  // namespace assay::apps

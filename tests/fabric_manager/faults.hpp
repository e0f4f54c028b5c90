#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace assay::stand_in {

/// One line of the file `faults`: CALL KIND [times=N] [every=N] [seconds=S].
struct Fault {
  std::string call;
  std::string kind;
  std::optional<int> times;
  int every = 1;
  double seconds = 60;
  int seen = 0;
};

std::vector<Fault> parse_faults(std::string_view text);

/// Counts a call, and gives the first fault that is due on it.
std::optional<Fault> next_fault(std::vector<Fault>& faults, const std::string& call);

}  // namespace assay::stand_in

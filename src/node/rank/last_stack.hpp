#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "node/rank/capture.hpp"

// The stacks of a run that has timed out.
namespace assay::rank {

/// Has `assay-stacks` unwind a capture, by `deadline`, and returns the body of a stack record. A
/// failure is that record's `why_not`.
std::string stack_record(const Capture& capture, base::Clock::time_point deadline);

inline constexpr std::chrono::seconds time_to_unwind{10};

/// Hands `write` the stack record of one rank out of `size`. It returns when the others have
/// theirs too, or after a bound, since one rank's death can make the rest abort.
void take_last_stack(pid_t application, const std::filesystem::path& records, int size,
                     const std::function<void(const std::string&)>& write);

}  // namespace assay::rank

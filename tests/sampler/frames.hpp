#pragma once

#include <string>

#include "node/probe/stack_sample.hpp"

namespace assay::test {

inline const std::string sampled_program = ASSAY_BUILD_DIR "/tests/sampled-debug";

/// "_start > ? > main", or why there is no stack.
inline std::string path_of(const node::RankStack& stack) {
  std::string path = stack.why_not;
  for (const node::Frame& frame : stack.frames) {
    path += (path.empty() ? "" : " > ") + (frame.function.empty() ? "?" : frame.function);
  }
  return path;
}

}  // namespace assay::test

#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "node/probe/stack_sample.hpp"

// What matters in one rank's stack: that which stays the same from sample to sample.
namespace assay::debug {

struct StackDetail {
  bool full = false;   ///< keep the frames inside MPI and the system's libraries, and at start-up
  bool lines = false;  ///< ranks on different source lines are apart
};

struct StackFrame {
  std::string function;  ///< `?? in MODULE` for code without symbols
  std::string place;     ///< FILE:LINE, or empty

  bool operator==(const StackFrame&) const = default;
};

struct StackPath {
  std::vector<StackFrame> frames;  ///< outermost first
  /// The functions, without parameters, down to the one that the rank is said to be in: an MPI
  /// call, or else the program's own innermost.
  std::vector<std::string> calls;
  bool in_mpi = false;
};

/// For a rank that has frames.
StackPath path_of(const node::RankStack& stack, const StackDetail& detail);

/// Without return type, parameters, symbol version and a compiler's suffix such as `.isra.0`.
std::string bare_name(std::string_view function);

}  // namespace assay::debug

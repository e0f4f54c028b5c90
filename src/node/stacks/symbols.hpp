#pragma once

#include <map>

#include "node/probe/stack_sample.hpp"
#include "node/stacks/modules.hpp"

namespace assay::stacks {

/// Names addresses. A file's symbols and debug data are read once, however many ranks load it.
class Symbols {
 public:
  /// Innermost first: inlined functions, then the one that holds them. The text is printable, short
  /// and free of tabs and newlines.
  const std::vector<node::Frame>& at(const Module& module, std::uint64_t address);

 private:
  struct File {
    AddressSpace space;
    std::map<std::uint64_t, std::vector<node::Frame>> by_offset;
  };
  std::map<std::string, File> files_;
};

}  // namespace assay::stacks

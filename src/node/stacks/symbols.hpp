#pragma once

#include <elfutils/libdwfl.h>

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "node/probe/stack_sample.hpp"
#include "node/rank/capture.hpp"

namespace assay::stacks {

/// A program or library, where one process has loaded it.
struct Module {
  pid_t pid = 0;
  std::string path;
  std::string identity;  ///< equal where ranks have loaded the same file
  std::uint64_t start = 0;
  std::uint64_t end = 0;
};

std::vector<Module> modules_of(const rank::Capture& capture);

/// elfutils' view of some modules. It opens a file only when that is needed, and asks no server.
class AddressSpace {
 public:
  explicit AddressSpace(std::vector<Module> modules);

  Dwfl* dwfl() const { return dwfl_.get(); }
  const std::vector<Module>& modules() const { return modules_; }

 private:
  std::vector<Module> modules_;
  std::unique_ptr<Dwfl, void (*)(Dwfl*)> dwfl_;
};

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

#pragma once

#include <elfutils/libdwfl.h>

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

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

}  // namespace assay::stacks

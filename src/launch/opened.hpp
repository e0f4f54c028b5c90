#pragma once

#include <cstddef>
#include <filesystem>
#include <set>
#include <string>

#include "base/command.hpp"

namespace assay::launch {

/// The files and folders that some processes touched, by absolute path.
struct Touched {
  std::set<std::string> read;        ///< executed and loaded ones too
  std::set<std::string> made;        ///< written from the start
  std::set<std::string> linked;      ///< symbolic links that they made
  std::set<std::string> updated;     ///< opened for writing, with their content kept
  std::set<std::string> probed;      ///< only looked for, or at
  std::set<std::string> read_first;  ///< before anything made them
  std::string unseen;                ///< why there may be more; empty if there are none
};

/// Has commands note the files that they open, through the library in src/node/preload.
class OpenedLog {
 public:
  /// `folder` is made, and goes with this object. Every node must see it.
  explicit OpenedLog(std::filesystem::path folder);
  OpenedLog(const OpenedLog&) = delete;
  OpenedLog& operator=(const OpenedLog&) = delete;
  ~OpenedLog();

  /// With `nodes`, it is a command for ranks on that many, and its launcher is not watched.
  void watch(base::Command& command, std::size_t nodes = 0);
  Touched read() const;

 private:
  std::filesystem::path folder_;
  std::set<std::string> programs_;
  std::size_t nodes_ = 1;
};

}  // namespace assay::launch

#pragma once

#include <sys/types.h>

#include <string>

#include "base/command.hpp"
#include "base/file.hpp"

namespace assay::cluster {

/// An `salloc --no-shell`, which names its job at once but stays until the job starts.
class Salloc {
 public:
  explicit Salloc(const base::Command& command);
  Salloc(const Salloc&) = delete;
  Salloc& operator=(const Salloc&) = delete;
  /// Ends it, which withdraws a job that still waits.
  ~Salloc();

  /// Waits for the id. A refusal is thrown, in salloc's words.
  std::string job();
  bool has_exited();

 private:
  base::Descriptor errors_;
  pid_t pid_ = 0;
  bool exited_ = false;
};

}  // namespace assay::cluster

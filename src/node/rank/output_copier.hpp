#pragma once

#include <sys/types.h>

#include <array>

#include "base/spawn.hpp"
#include "node/rank/records.hpp"

namespace assay::rank {

/// A child process that copies a rank's stdout and stderr into its records. At `MPI_Abort`, MPICH
/// kills the wrapper's whole process group at once, and what the pipes hold then is the rank's last
/// words. The copier has a group of its own, and ends when it has copied those too.
class OutputCopier {
 public:
  /// This process must have one thread. A copier that cannot write reports it, and sends us
  /// SIGTERM.
  explicit OutputCopier(NodeFile& file);
  OutputCopier(const OutputCopier&) = delete;
  OutputCopier& operator=(const OutputCopier&) = delete;
  ~OutputCopier() { finish(); }

  /// For the application's stdout and stderr.
  std::array<int, 2> streams() const { return {pipes_[0].write.get(), pipes_[1].write.get()}; }

  /// Waits until all that was written so far is recorded. False if some may be missing.
  bool finish();

 private:
  void copy_until_dismissed(NodeFile& file) const;

  std::array<base::Pipe, 2> pipes_{base::make_pipe(), base::make_pipe()};
  base::Pipe lifeline_ = base::make_pipe();
  pid_t pid_ = 0;
  int status_ = -1;
};

}  // namespace assay::rank

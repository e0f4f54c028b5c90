#pragma once

#include <sys/types.h>

#include <string>

#include "collectives/flux_shell/protocol.hpp"

namespace assay::flux_shell {

/// The shell's end of a socket to assay-flux-keeper, which holds the job's reservation until this
/// end closes, however that comes about. Every wait is bounded, and no signal is sent or handled.
class HolderLink {
 public:
  HolderLink() = default;
  HolderLink(const HolderLink&) = delete;
  HolderLink& operator=(const HolderLink&) = delete;
  ~HolderLink();

  /// Starts the holder. Whatever goes wrong is a failed outcome.
  Outcome ask(const Question& question);
  /// Waits until the reservation is given back, and returns a warning if it was not. Does nothing
  /// a second time, or in a forked copy of the shell.
  std::string finish();

 private:
  pid_t start();
  nlohmann::json receive();
  void hang_up();

  int socket_ = -1;
  pid_t owner_ = 0;
  double bound_ = 20;  ///< seconds
};

}  // namespace assay::flux_shell

#pragma once

#include <sys/types.h>

#include <filesystem>
#include <optional>

#include "base/file.hpp"

namespace assay::base {

/// Splits this process in two. The worker has a session of its own, and speaks through the caller's
/// streams until it leaves. Make it before any thread, lock or child, so that the worker owns them.
class Detachment {
 public:
  Detachment();

  bool is_worker() const { return worker_ == 0; }
  pid_t worker() const { return worker_; }

  /// In the worker: appends all further output to `log`, and lets the caller go.
  void leave(const std::filesystem::path& log);

  /// In the caller: waits until the worker has left, or else returns the status that it ended with.
  /// A stop signal is passed on.
  std::optional<int> wait();

 private:
  pid_t worker_ = 0;
  Descriptor pipe_;
};

}  // namespace assay::base

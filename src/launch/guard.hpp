#pragma once

#include <string>

#include "base/file.hpp"

namespace assay::launch {

/// While it lives, the death of this process, even by SIGKILL, ends every local process that
/// carries its mark, and whatever else this process has started. Make it before any thread.
class Guard {
 public:
  Guard();
  Guard(const Guard&) = delete;
  Guard& operator=(const Guard&) = delete;
  ~Guard();

  const std::string& mark() const { return mark_; }

 private:
  std::string mark_;
  base::Descriptor lifeline_;
};

/// Has the living guard, should this process be killed, overwrite the secrets that are known now in
/// the ranks' output below `live`, which nobody would take in and mask any more.
void mask_if_killed(const std::filesystem::path& live);

/// Ends the local processes that an earlier Assay left behind, or throws.
void end_leftovers(const std::string& mark);

}  // namespace assay::launch

#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

namespace assay::experiment {

/// A file that a program appends its results to, or writes anew, as it was before a run.
class ResultFile {
 public:
  explicit ResultFile(std::filesystem::path path);

  /// What has been written since. Absent if nothing has, so an old result is never taken for new.
  std::optional<std::string> fresh_part() const;

 private:
  std::filesystem::path path_;
  std::uint64_t size_ = 0;
  std::string ends_;  // the first and last bytes of what it held
};

}  // namespace assay::experiment

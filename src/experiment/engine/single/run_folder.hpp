#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "base/folder_lock.hpp"
#include "experiment/engine/single/result.hpp"
#include "experiment/spec/spec.hpp"

namespace assay::experiment {

/// The folder of one `assay run`. Unless it is `--out`, it goes with this object.
class RunFolder {
 public:
  /// First cancels the jobs that killed runs have left.
  RunFolder(const Spec& spec, const std::string& mark);
  RunFolder(const RunFolder&) = delete;
  RunFolder& operator=(const RunFolder&) = delete;
  ~RunFolder();

  const std::filesystem::path& path() const { return path_; }

  /// Under `--out`, writes `report.html` and `report.json`, numbered if those exist, and
  /// keeps the process table under the same name.
  void keep(const SingleRun& run) const;

 private:
  std::filesystem::path path_;
  bool temporary_;
  std::optional<base::FolderLock> lock_;
};

}  // namespace assay::experiment

#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <utility>

#include "base/spawn.hpp"

namespace assay::base {

/// A private folder that goes with this object, or with this process, even by SIGKILL.
class TempFolder {
 public:
  /// Its path is `prefix` and six random characters. Null, with the cause in
  /// errno, if it cannot be made.
  static std::unique_ptr<TempFolder> make(std::string prefix);

  TempFolder(const TempFolder&) = delete;
  TempFolder& operator=(const TempFolder&) = delete;
  ~TempFolder();

  const std::filesystem::path& path() const { return path_; }

 private:
  explicit TempFolder(std::filesystem::path path) : path_(std::move(path)) {}

  std::filesystem::path path_;
  Pipe lifeline_;  ///< both ends stay open, so that a write cannot raise SIGPIPE
};

}  // namespace assay::base

#pragma once

#include <exception>
#include <filesystem>
#include <string_view>

#include "base/file.hpp"
#include "node/rank/records.hpp"

namespace assay::rank {

/// One rank's way into this node's file of records.
class NodeFile {
 public:
  NodeFile(const std::filesystem::path& folder, int rank);

  void write(Kind kind, std::string_view body) { file_.write(encode_record(kind, rank_, body)); }
  /// A network file system reports a full disk only when the data is sent.
  void flush() const;

  std::filesystem::path folder() const { return file_.path().parent_path(); }

 private:
  base::File file_;
  int rank_;
};

inline constexpr int status_own_fault = 125;

/// Prints a fault of `assay-rank`'s own, records it if it can, and returns the status for it.
int report_fault(const std::exception& fault, const std::filesystem::path& records);

}  // namespace assay::rank

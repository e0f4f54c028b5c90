#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace assay::readers {

/// One row of a benchmark's table, or one benchmark of a suite.
struct Case {
  /// Unique within its metric: "65536", "Allgather/4/65536", "Triad", "Encode/json-8".
  std::string name;
  std::optional<std::uint64_t> bytes;  ///< the message size, if the row has one
  std::string series;  ///< what the rows of one curve share: "Allgather/4"; empty for a lone curve

  bool operator==(const Case&) const = default;
};

}  // namespace assay::readers

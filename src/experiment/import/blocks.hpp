#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "experiment/import/request.hpp"
#include "experiment/model/history.hpp"

// The blocks of the original's logs: a header and one run's output each.
namespace assay::experiment {

struct LogBlock {
  std::string arm;
  std::uint64_t number = 0;  ///< starts again at 1 whenever the original is resumed
  std::int64_t ended = 0;    ///< whole seconds
  std::string place;         ///< the header's file and line
  std::optional<std::string> failure;
  std::vector<readers::Summary>
      metrics;  ///< `count` is 0 where nothing matched; none after a failure
};

/// Every block of a log, with the samples of `metrics`, which all have patterns.
std::vector<LogBlock> read_blocks(const Source& source, const std::vector<Metric>& metrics);

}  // namespace assay::experiment

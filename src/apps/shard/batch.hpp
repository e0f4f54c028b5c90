#pragma once

#include <cstdint>

namespace assay::apps {

/// One global batch, and how it is split over ranks.
struct Batch {
  std::int64_t items = 0;
};

}  // namespace assay::apps

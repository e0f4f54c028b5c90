#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "apps/shard/batch.hpp"

namespace assay::apps {

/// Writes each slice of `source` to the target of the same index, in bounded memory. A source with
/// fewer items than the slices need, or of another shape, is a usage error.
void write_slices(const SlicedFile& shape, const std::filesystem::path& source,
                  const std::vector<Slice>& slices,
                  const std::vector<std::filesystem::path>& targets);

/// Throws what `write_slices` would for a batch of `items`.
void check_sliceable(const SlicedFile& shape, const std::filesystem::path& source,
                     std::int64_t items);

/// A shell line that writes one slice.
std::string slice_line(const SlicedFile& shape, const std::filesystem::path& source, Slice slice,
                       const std::filesystem::path& target);

}  // namespace assay::apps

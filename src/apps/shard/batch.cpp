#include "apps/shard/batch.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "base/error.hpp"

namespace assay::apps {

std::optional<std::string> why_indivisible(const Batch& batch, int ranks) {
  if (batch.items < 1 || batch.multiple < 1)
    return fmt::format("a batch of {} in groups of {} is empty", batch.items, batch.multiple);
  if (batch.items % batch.multiple != 0)
    return fmt::format("the batch of {} is no multiple of {}", batch.items, batch.multiple);
  if (batch.items / batch.multiple < ranks) {
    return fmt::format("a batch of {} in groups of {} leaves some of {} ranks without work",
                       batch.items, batch.multiple, ranks);
  }
  return std::nullopt;
}

std::vector<Slice> slices_of(const Batch& batch, int ranks) {
  if (const auto why = why_indivisible(batch, ranks))
    throw base::usage_error(*why, "choose another --size, or fewer ranks");
  const std::int64_t groups = batch.items / batch.multiple;
  std::vector<Slice> slices;
  std::int64_t offset = 0;
  for (int rank = 0; rank < ranks; ++rank) {
    const std::int64_t count = (groups / ranks + (rank < groups % ranks ? 1 : 0)) * batch.multiple;
    slices.push_back({offset, count});
    offset += count;
  }
  return slices;
}

std::optional<std::string> tiling_fault(std::vector<Slice> slices, std::int64_t items) {
  std::ranges::sort(slices, {}, &Slice::offset);
  std::int64_t next = 0;
  for (const Slice& slice : slices) {
    if (slice.offset < 0 || slice.count < 0 || slice.count > items - slice.offset) {
      return fmt::format("a shard took {} items from item {}, but the batch has {}", slice.count,
                         slice.offset, items);
    }
    if (slice.offset < next) return fmt::format("item {} is in two shards", slice.offset);
    if (slice.offset > next) break;
    next += slice.count;
  }
  if (next < items) return fmt::format("item {} is in no shard", next);
  return std::nullopt;
}

std::vector<double> reduce(Reduction how, const std::vector<std::vector<double>>& parts,
                           const std::vector<Slice>& slices) {
  std::vector<double> whole;
  if (how == Reduction::join) {
    for (const auto& part : parts) whole.insert(whole.end(), part.begin(), part.end());
    return whole;
  }
  double items = 0;
  for (const Slice& slice : slices) items += static_cast<double>(slice.count);
  const bool adds = how == Reduction::sum || how == Reduction::mean;
  whole = adds ? std::vector<double>(parts.at(0).size()) : parts.at(0);
  for (std::size_t rank = 0; rank < parts.size(); ++rank) {
    const double weight =
        how == Reduction::mean ? static_cast<double>(slices[rank].count) / items : 1;
    for (std::size_t i = 0; i < whole.size(); ++i) {
      const double number = parts[rank].at(i);
      if (adds) {
        whole[i] += weight * number;
      } else if (std::isnan(number) ||
                 (how == Reduction::min ? number < whole[i] : number > whole[i])) {
        whole[i] = number;
      }
    }
  }
  return whole;
}

}  // namespace assay::apps

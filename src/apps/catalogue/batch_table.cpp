#include "apps/catalogue/batch_table.hpp"

#include "apps/shard/shard.hpp"

namespace assay::apps {

std::vector<Key> batch_keys() { return {{"items", Holds::expression}}; }

Names rank_names(Type type) {
  if (type != Type::sharded) return {};
  return {{offset_name, base::shell_variable(offset_name)},
          {count_name, base::shell_variable(count_name)}};
}

Batch read_batch(const Table& mode, int ranks) {
  const Table table = *mode.table("batch");
  Batch batch;
  batch.items = table.integer("items").value_or(0);
  if (const auto why = why_indivisible(batch, ranks))
    throw base::usage_error(*why, "change the size");
  return batch;
}

}  // namespace assay::apps

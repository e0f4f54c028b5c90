#pragma once

#include <vector>

#include "apps/catalogue/app.hpp"
#include "apps/catalogue/shape.hpp"
#include "apps/catalogue/table.hpp"
#include "apps/shard/batch.hpp"

// What the format needs to know of runs whose ranks work apart.
namespace assay::apps {

std::vector<Key> batch_keys();

/// The names that differ by rank, each as the shell variable that holds it.
Names rank_names(Type type);

/// `mode` is the mode's whole table, which has a [batch].
Batch read_batch(Type type, const Table& mode, int ranks);

}  // namespace assay::apps

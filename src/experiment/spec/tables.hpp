#pragma once

#include <string>
#include <vector>

#include "base/settings.hpp"
#include "readers/benchmark/benchmark.hpp"

// The metrics that a benchmark reader gives: `osu`, `nccl:busbw`, `mine.toml`.
namespace assay::experiment {

struct TableSource {
  std::string metric;  ///< "mine:time" for `dir/mine.toml:time`
  readers::benchmark::Reader reader;
  std::string column;  ///< empty for the reader's own choice
};

/// Whether a value of `--metric` is neither built in nor a pattern.
bool names_a_reader(const std::string& metric);

/// Reads each such metric's reader once, and keeps the text of the user's own in `settings`, so
/// that a later change to their files cannot reach the experiment.
void pin_readers(base::Settings& settings);

TableSource table_source(const base::Value& metric, const base::Settings& settings);
std::vector<TableSource> table_sources(const base::Settings& settings);

/// Makes `stored` name each reader without a path, and hold the text of the user's own.
void store_readers(const base::Settings& settings, base::Layer& stored);

}  // namespace assay::experiment

#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "experiment/model/history.hpp"
#include "journal/journal.hpp"

// The objects inside a journal's records. A checksum shows only that a line is as it was written,
// so each of these throws at a value that Assay cannot have written.
namespace assay::experiment {

/// The whole number at `key`, which is at least `least`.
std::uint64_t whole_at(const journal::Record& record, const char* key, std::uint64_t least = 0);
/// The index at `key`, of one of `count` things.
std::size_t index_at(const journal::Record& record, const char* key, std::size_t count);

int count_at(const journal::Record& record, const char* key, int least, int most);
double fraction_at(const journal::Record& record, const char* key);
double positive_at(const journal::Record& record, const char* key);
base::Seconds seconds_at(const journal::Record& record, const char* key);

std::vector<Metric> metrics_in(const journal::Record& list);
Scale scale_in(const journal::Record& record);
/// Of an experiment with this many scales.
Design design_in(const journal::Record& record, std::size_t scales);
StopRule rule_in(const journal::Record& record);
Run run_in(const journal::Record& record, const Design& design);

}  // namespace assay::experiment

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "experiment/import/request.hpp"
#include "readers/benchmark/benchmark.hpp"

// Finds the arm of each row of benchmarks' outputs, and the rows that the arms have in common.
namespace assay::experiment {

struct ArmRow {
  readers::benchmark::Row row;
  const Source* source = nullptr;
  std::string arm;
};

/// The key of the one note in which the runs of a benchmark differ, as `note: before` and
/// `note: after` do. Any other number of them is a usage error.
std::string choose_arm_key(const std::vector<readers::benchmark::Row>& rows, const Source& source);

/// Takes the parameter `key`, or `/key=value` in a label, out of each row and makes it the arm.
std::vector<ArmRow> rows_by_key(std::vector<readers::benchmark::Row> rows, const Source& source,
                                const std::string& key);

/// Gives the same name to rows of the same benchmark. Where each arm has one value of a parameter
/// and they differ, that is a usage error, unless the user stated that `key` tells the arms apart.
void match_rows(std::vector<ArmRow>& rows, const std::string& key, bool is_stated);

}  // namespace assay::experiment

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "readers/benchmark/benchmark.hpp"

namespace assay::readers::benchmark {

/// The rows of one output, or those that it has of one arm.
using Output = std::vector<Row*>;

/// A row's label with its series, which together say what is measured.
std::string subject_of(const Row& row);

/// Gives rows names that are equal exactly for the same benchmark, and no longer than that needs.
/// A name has the series, unless all rows share it; every key; each setting that differs within its
/// subject; and each note that differs between otherwise equal rows of one output.
/// Returns why that cannot be done, if so.
std::optional<Problem> name_rows(const std::vector<Output>& outputs);

/// Names the rows of a lone output, and joins those of one name and column.
Reading named(Reading reading);

}  // namespace assay::readers::benchmark

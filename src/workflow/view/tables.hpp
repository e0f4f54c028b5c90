#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "report/document.hpp"
#include "workflow/analysis/survey.hpp"

namespace assay::workflow {

using ShownRuns = std::vector<const MeasuredRun*>;

/// Its first column names the row, and the others are figures.
report::Table figure_table(std::string caption, const std::vector<std::string>& names);

std::string figure_cell(const std::optional<double>& value, std::string_view unit);
std::string rpcs_cell(double count, double microseconds);
std::string run_cell(const MeasuredRun& run);

/// Time, resources, energy and RPCs, with a row for each run.
void add_run_tables(std::vector<report::Block>& blocks, const ShownRuns& runs);

}  // namespace assay::workflow

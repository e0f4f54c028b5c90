#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "experiment/engine/measure/result_file.hpp"
#include "experiment/model/history.hpp"
#include "experiment/spec/tables.hpp"
#include "launch/log.hpp"
#include "launch/outcome.hpp"

namespace assay::experiment {

/// By the name that their readers give them.
using ResultFiles = std::map<std::string, ResultFile>;

/// One run's table, in the order of `rows`.
struct MeasuredTable {
  std::vector<Metric> rows;
  std::vector<readers::Summary> values;
};

struct TableFault {
  std::string cause;
  std::optional<std::string> fix_for_spec;  ///< as in `RunResult`
};

/// `known` is the design's metrics of this name: its frozen rows, or one metric without a row.
/// What the run wrote to its result file is added to `log`.
std::variant<MeasuredTable, TableFault> measure_table(const TableSource& source,
                                                      const std::vector<Metric>& known,
                                                      const launch::Outcome& outcome,
                                                      std::span<const base::RankTurn> ranks,
                                                      const ResultFiles& files, launch::Log& log);

/// Advice to use the reader that recognises the start of a run's output, unless it is in use.
std::optional<std::string> suggest_reader(const std::vector<TableSource>& in_use,
                                          const launch::Outcome& outcome, const launch::Log& log);

}  // namespace assay::experiment

#pragma once

#include <string>
#include <vector>

#include "readers/layout.hpp"

// Which of the rows of some tables are runs of the same thing.
namespace assay::readers {

struct LaidTable {
  Table table;
  Layout layout;
  std::string arm;  ///< of all its rows, if it is long and has no column of arms
};

/// Fills in each layout's `cases`. Rows that differ in a parameter, within a file or between files,
/// are separate cases. Within a case every other column must agree, or it is refused by name.
void separate_cases(std::vector<LaidTable>& tables, const TableRules& rules);

}  // namespace assay::readers

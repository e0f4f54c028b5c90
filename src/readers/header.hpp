#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "readers/rows.hpp"

// Which of a file's first rows names the columns.
namespace assay::readers {

bool is_quantity(const std::string& cell);
/// A number, alone or with a unit. `64k` and `4 ranks` are likelier to be names.
bool is_measurement(const std::string& cell);
bool has_several_cells(const Row& row);
/// `known` is in lower case.
bool has_known_name(const Row& row, const std::vector<std::string>& known);

/// Joins a row of units, such as `ms,ms`, to the names above it.
void merge_row_of_units(std::vector<Row>& rows, char separator);

std::optional<std::size_t> find_header(const std::vector<Row>& rows,
                                       const std::vector<std::string>& known);

}  // namespace assay::readers

#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "workflow/trace/trace.hpp"

// The values in a trace. A header does not say whether a column is raw, so each value tells.
// Every function gives nothing for text of another kind.
namespace assay::workflow::cells {

inline bool is_missing(std::string_view text) { return text.empty() || text == "-"; }

/// Whether this is a measurement that went wrong: a clock that was set back, or a counter that
/// wrapped, gives one below zero, and a division by no time gives NaN or Infinity.
bool is_impossible(std::string_view text);

std::optional<TaskStatus> status(std::string_view text);
std::optional<int> exit_code(std::string_view text);
/// Not negative.
std::optional<double> number(std::string_view text);
std::optional<double> percent(std::string_view text);
/// From `1m 52s`, or from a bare number of milliseconds.
std::optional<double> seconds(std::string_view text);
/// From `1.5 GB`, or from a bare number.
std::optional<double> bytes(std::string_view text);

struct Date {
  double seconds = 0;     ///< since 1970
  bool is_local = false;  ///< the text has no offset, and `seconds` takes it for UTC
};
/// From `2025-10-22 12:01:28.767`, ISO 8601, or a number whose size tells its unit.
std::optional<Date> date(std::string_view text);

}  // namespace assay::workflow::cells

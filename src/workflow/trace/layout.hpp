#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// Which text of a trace belongs to which column. Nextflow neither quotes nor escapes, so a value
// may hold the separator, and a script holds line ends.
namespace assay::workflow {

enum class ColumnKind : std::uint8_t {
  word,
  name,
  phrase,  ///< any text on one line
  script,  ///< any text; the kinds below have a strict form
  status,
  exit,
  number,  ///< this and the kinds below are measurements
  percent,
  duration,
  memory,
  date,
};

struct TraceColumn {
  std::string name;
  ColumnKind kind = ColumnKind::phrase;
  bool is_read = false;
};

using Cells = std::vector<std::string_view>;

struct TraceLayout {
  std::string separator;
  std::vector<TraceColumn> columns;
  std::optional<std::size_t> first_script;
  bool rows_are_marked = false;  ///< a column before that has a strict form
};

TraceLayout layout_of(std::string_view header);

/// At every separator.
void cut_row(const TraceLayout& layout, std::string_view row, Cells& cells);

enum class Fit : std::uint8_t { none, one, several };

/// Joins the pieces from `cut_row` so that each column has a value of its kind. Ways that differ
/// only in columns that are not read count as one. `cells` changes only for Fit::one.
Fit fit_row(const TraceLayout& layout, Cells& cells);

/// Whether a line's pieces suit the columns before the first script. Never, if any line would.
bool starts_row(const TraceLayout& layout, const Cells& pieces);

}  // namespace assay::workflow

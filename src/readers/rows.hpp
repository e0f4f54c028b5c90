#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace assay::readers {

/// A row of a table. Its cells have lost their quotes and padding, and the last is not empty.
struct Row {
  std::uint64_t line = 0;
  std::vector<std::string> cells;
  bool after_gap = false;  ///< an empty row comes before it
};

/// A comment or a title.
struct Note {
  std::uint64_t line = 0;
  std::string text;
  bool may_be_a_row = false;  ///< it starts like `#2`, which could be a name
};

/// Separators of aligned columns: two or more blanks, and any blanks.
inline constexpr char wide_gap = '\v';
inline constexpr char any_gap = ' ';

inline bool is_gap(char separator) { return separator == wide_gap || separator == any_gap; }

/// The first `most` rows of `text`, without empty rows, ruled lines and `#` comments.
std::vector<Row> split_rows(std::string_view text, char separator, std::size_t most = SIZE_MAX);

/// The comments that `split_rows` leaves out, without their `#`.
std::vector<Note> find_comments(std::string_view text, char separator);

}  // namespace assay::readers

#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace assay::report {

/// Printable and on one line: a newline becomes `\n` and a tab `\t`.
std::string one_line(std::string_view bytes);

/// The columns that printable text takes on a terminal.
std::size_t display_width(std::string_view text);

/// On one line of at most `columns`, ending in "…" if it was cut.
std::string shortened(std::string_view bytes, std::size_t columns);

/// What the spellings of one name share: no case, no compatibility forms and no full stop at the
/// end.
std::string folded(std::string_view name);

/// Printable, and safe in an element or a quoted attribute of HTML or XML.
std::string escape_markup(std::string_view bytes);

/// Passes `text` through `escape`, but puts each `--flag` in it between `open` and `close`.
std::string mark_flags(std::string_view text, std::string (*escape)(std::string_view),
                       std::string_view open, std::string_view close);

}  // namespace assay::report

#pragma once

#include <cstddef>
#include <string>

#include "report/document.hpp"

// Each renderer gives valid UTF-8 that ends in a newline, whatever the locale.
namespace assay::report {

/// For a terminal, without plots.
std::string render_text(const Document& document, bool colour);

/// GitHub allows a comment 65,536 characters. The rest is room for a pipeline's own words.
inline constexpr std::size_t most_markdown_bytes = 60'000;

/// GitHub's Markdown, without plots. Long tables are folded. What would not fit in a comment is
/// left out, and the report says so.
std::string render_markdown(const Document& document);

/// One file that needs no script and fetches nothing.
std::string render_html(const Document& document);

/// RFC 4180 quoting. A cell that a spreadsheet would run as a formula gains a leading `'`.
std::string render_csv(const Table& table);

/// A stand-alone image.
std::string render_svg(const Plot& plot);

}  // namespace assay::report

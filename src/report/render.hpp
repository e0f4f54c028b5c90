#pragma once

#include <string>

#include "report/document.hpp"

// Each renderer gives valid UTF-8 that ends in a newline, whatever the locale.
namespace assay::report {

/// For a terminal, without plots.
std::string render_text(const Document& document, bool colour);

/// GitHub's Markdown, without plots.
std::string render_markdown(const Document& document);

/// One file that needs no script and fetches nothing.
std::string render_html(const Document& document);

/// RFC 4180 quoting. A cell that a spreadsheet would run as a formula gains a leading `'`.
std::string render_csv(const Table& table);

/// A stand-alone image.
std::string render_svg(const Plot& plot);

}  // namespace assay::report

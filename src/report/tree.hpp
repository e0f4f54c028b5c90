#pragma once

#include <string>

#include "report/document.hpp"

namespace assay::report {

/// Indented lines, joined by box-drawing characters.
std::string tree_text(const Tree& tree, bool colour);
/// Nested lists of boxes, for the page's style sheet.
std::string tree_html(const Tree& tree);

}  // namespace assay::report

#pragma once

#include <string>
#include <string_view>

// Any bytes as one line of Markdown that shows as that text: no markup, link, mention, reference
// or emoji comes of it.
namespace assay::report {

/// For the middle of a line. Each `--flag` becomes code.
std::string markdown_span(std::string_view text);

/// For the start of a line.
std::string markdown_line(std::string_view text);

/// For an HTML element within Markdown, where a backslash escapes nothing.
std::string markdown_element_text(std::string_view text);

}  // namespace assay::report

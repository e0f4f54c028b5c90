#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

namespace assay::report {

enum class Format : std::uint8_t { text, json, csv, markdown, html, junit };
inline constexpr std::array<std::string_view, 6> format_names{"text",     "json", "csv",
                                                              "markdown", "html", "junit"};

struct Presentation {
  Format format = Format::text;
  bool colour = false;  ///< text only
  std::string folder;   ///< the results folder, for JSON and text; empty for imported values
};

}  // namespace assay::report

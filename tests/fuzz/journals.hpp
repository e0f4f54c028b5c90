#pragma once

#include <filesystem>
#include <string>

#include <nlohmann/json.hpp>

#include "base/json.hpp"
#include "base/text.hpp"
#include "fuzz/parsers.hpp"
#include "journal/lines.hpp"

namespace assay::fuzz {

/// A journal of those lines of `text` that are records. No mutation would get past a checksum.
inline std::filesystem::path sealed_journal(const std::string& text) {
  std::string lines;
  for (const std::string_view line : base::split(text, '\n')) {
    const auto record = base::try_parse_json<journal::Record>(line);
    if (record.is_object() && !record.empty() && !record.contains("crc")) {
      lines += journal::to_line(record);
    }
  }
  return scratch().write("journal.jsonl", lines);
}

}  // namespace assay::fuzz

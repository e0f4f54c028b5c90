#pragma once

#include <cstddef>
#include <filesystem>
#include <string>

namespace assay::base {

/// A text file as people save it, turned into UTF-8 with `\n` line ends and no byte order mark.
/// It may be UTF-8 or UTF-16; bytes that are not UTF-8 are read as Windows-1252. A file that is
/// unreadable, not text, or over `limit` bytes is a usage error.
std::string read_text_file(const std::filesystem::path& path, std::size_t limit);

}  // namespace assay::base

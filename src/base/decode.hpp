#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>

namespace assay::base {

/// A text file as people save it, turned into UTF-8 with `\n` line ends and no byte order mark.
/// It may be UTF-8 or UTF-16; bytes that are not UTF-8 are read as Windows-1252. A file that is
/// unreadable, not text, or over `limit` bytes is a usage error.
std::string read_text_file(const std::filesystem::path& path, std::size_t limit);

/// The same for bytes that have been read already. `name` is for the message.
std::string decode_text(std::string_view bytes, const std::string& name);

/// For a reader that streams UTF-8 and splits at `\n`: whether a file that opens with `start` is
/// beyond it, being UTF-16 or having lines that end in a lone CR.
bool needs_decoding(std::string_view start);

}  // namespace assay::base

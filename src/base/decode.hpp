#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>

namespace assay::base {

/// A text file as people save it, turned into UTF-8 with `\n` line ends and no byte order mark.
/// It is UTF-8, or UTF-16 if its mark says so. A file that is unreadable, in another encoding, or
/// over `limit` bytes is a usage error.
std::string read_text_file(const std::filesystem::path& path, std::size_t limit);

/// The same for bytes that have been read already. `name` is for the message.
std::string decode_text(std::string_view bytes, const std::string& name);

bool has_utf16_mark(std::string_view bytes);

}  // namespace assay::base

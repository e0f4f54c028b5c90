#include "base/decode.hpp"

#include <algorithm>
#include <optional>
#include <string_view>

#include "base/file.hpp"
#include "base/text.hpp"

namespace assay::base {
namespace {

void append_utf8(std::string& text, char32_t code) {
  if (code < 0x80) {
    text += static_cast<char>(code);
    return;
  }
  unsigned trailing = 1U + (code >= 0x800 ? 1 : 0) + (code >= 0x10000 ? 1 : 0);
  text += static_cast<char>(0xff80U >> trailing | code >> (6 * trailing));
  while (trailing-- > 0) text += static_cast<char>(0x80U | (code >> (6 * trailing) & 0x3fU));
}

// Nothing if `bytes` ends within a character or holds half a surrogate pair.
std::optional<std::string> from_utf16(std::string_view bytes, bool little_endian) {
  if (bytes.size() % 2 != 0) return std::nullopt;
  const auto unit_at = [&](std::size_t at) -> char32_t {
    const unsigned first = static_cast<unsigned char>(bytes[at]);
    const unsigned second = static_cast<unsigned char>(bytes[at + 1]);
    return little_endian ? second << 8U | first : first << 8U | second;
  };
  std::string text;
  for (std::size_t at = 0; at < bytes.size(); at += 2) {
    char32_t code = unit_at(at);
    if (code >= 0xd800 && code <= 0xdfff) {
      at += 2;
      if (code >= 0xdc00 || at == bytes.size() || unit_at(at) >> 10U != 0x37) return std::nullopt;
      code = 0x10000 + ((code & 0x3ffU) << 10U | (unit_at(at) & 0x3ffU));
    }
    append_utf8(text, code);
  }
  return text;
}

std::string from_utf8_or_windows_1252(std::string_view bytes) {
  // Where Windows-1252 differs from Latin-1: the bytes 0x80 to 0x9f.
  constexpr std::u16string_view windows =
      u"€\ufffd‚ƒ„…†‡ˆ‰Š‹Œ\ufffdŽ\ufffd\ufffd‘’“”•–—˜™š›œ\ufffdžŸ";
  static_assert(windows.size() == 32);
  std::string text;
  text.reserve(bytes.size());
  while (!bytes.empty()) {
    const auto byte = static_cast<unsigned char>(bytes[0]);
    const std::size_t length = byte < 0x80 ? 1 : character_length(bytes);
    if (length > 0) {
      text += bytes.substr(0, length);
    } else {
      append_utf8(text, byte < 0xa0 ? windows[byte - 0x80U] : byte);
    }
    bytes.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return text;
}

// Without a byte order mark, UTF-16 shows in the zero byte of a first character that is ASCII.
bool is_little_endian(std::string_view bytes) {
  return bytes.starts_with("\xff\xfe") || (bytes.size() > 1 && bytes[1] == '\0');
}

bool is_utf16(std::string_view bytes) {
  return is_little_endian(bytes) || bytes.starts_with("\xfe\xff") || bytes.starts_with('\0');
}

std::optional<std::string> to_utf8(std::string_view bytes) {
  return is_utf16(bytes) ? from_utf16(bytes, is_little_endian(bytes))
                         : from_utf8_or_windows_1252(bytes);
}

// CR CR LF, which a CSV writer leaves on Windows, is one line end too.
std::string with_plain_line_ends(std::string_view text) {
  std::string result;
  result.reserve(text.size());
  for (std::size_t at = 0; (at = text.find('\r')) != std::string_view::npos;) {
    result += text.substr(0, at);
    text.remove_prefix(at + 1);
    if (!text.starts_with('\n') && !text.starts_with("\r\n")) result += '\n';
  }
  return result += text;
}

}  // namespace

std::string read_text_file(const std::filesystem::path& path, std::size_t limit) {
  return decode_text(read_file(path, limit), path.string());
}

bool needs_decoding(std::string_view start) {
  const std::size_t first_end = start.find_first_of("\r\n");
  if (is_utf16(start)) return true;
  if (first_end == std::string_view::npos) return false;
  const std::size_t next = start.find_first_not_of('\r', first_end);
  return next == std::string_view::npos || start[next] != '\n';
}

std::string decode_text(std::string_view bytes, const std::string& name) {
  const auto decoded = to_utf8(bytes);
  if (!decoded || decoded->find('\0') != std::string::npos) {
    throw usage_error(name + " is not text in UTF-8 or UTF-16",
                      "save it as plain UTF-8 text: unpack an archive, export a workbook as CSV");
  }
  constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
  std::string_view text = *decoded;
  while (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
  return with_plain_line_ends(text);
}

}  // namespace assay::base

#include "base/decode.hpp"

#include <iconv.h>

#include <algorithm>

#include <fmt/format.h>

#include "base/command.hpp"
#include "base/file.hpp"

namespace assay::base {
namespace {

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

bool has_utf16_mark(std::string_view bytes) {
  return bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff");
}

std::string decode_text(std::string_view bytes, const std::string& name) {
  const char* encoding = has_utf16_mark(bytes) ? "UTF-16" : "UTF-8";
  iconv_t converter = iconv_open("UTF-8", encoding);
  if (reinterpret_cast<std::intptr_t>(converter) == -1)
    throw system_error(fmt::format("cannot read {} as {}", name, encoding));
  std::string decoded(bytes.size() + (has_utf16_mark(bytes) ? bytes.size() / 2 : 0), '\0');
  char* from = const_cast<char*>(bytes.data());
  char* to = decoded.data();
  std::size_t unread = bytes.size();
  std::size_t room = decoded.size();
  iconv(converter, &from, &unread, &to, &room);
  iconv_close(converter);
  decoded.resize(decoded.size() - room);
  if (decoded.find('\0') != std::string::npos) {
    throw usage_error(name + " is not text in UTF-8, or in UTF-16 with a byte-order mark",
                      "save it as plain UTF-8 text: unpack an archive, export a workbook as CSV");
  }
  if (unread > 0) {
    throw usage_error(
        fmt::format("{}:{}: is not text in {}; it may have another encoding", name,
                    std::ranges::count(decoded, '\n') + 1, encoding),
        fmt::format("convert it from the encoding that it was saved in, as with: iconv -f "
                    "WINDOWS-1252 -t UTF-8 {} > converted",
                    quote(name)));
  }
  constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
  std::string_view text = decoded;
  while (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
  return with_plain_line_ends(text);
}

}  // namespace assay::base

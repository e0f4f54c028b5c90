#include "base/nesting.hpp"

#include <algorithm>

namespace assay::base {
namespace {

// The place of the last byte of the string that opens at `at`.
std::size_t end_of_string(std::string_view text, std::size_t at) {
  const char mark = text[at];
  const std::string_view triple = mark == '"' ? R"(""")" : "'''";
  const bool is_long = text.substr(at).starts_with(triple);
  for (at += is_long ? triple.size() : 1; at < text.size(); ++at) {
    if (text[at] == '\\' && mark == '"') {
      ++at;
    } else if (text[at] == mark && !is_long) {
      return at;
    } else if (text[at] == mark && text.substr(at).starts_with(triple)) {
      return std::min(text.find_first_not_of(mark, at), text.size()) - 1;
    }
  }
  return text.size();
}

}  // namespace

// TOML's strings and comments cover JSON's, so one scan serves both.
bool nests_too_deep(std::string_view text) {
  int brackets = 0;
  int dots = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char byte = text[at];
    if (byte == '"' || byte == '\'') at = end_of_string(text, at);
    if (byte == '#') at = std::min(text.find('\n', at), text.size()) - 1;
    if (byte == '[' || byte == '{') ++brackets;
    if ((byte == ']' || byte == '}') && brackets > 0) --brackets;
    if (byte == '.') ++dots;
    if (byte == ',' || byte == '\n') dots = 0;
    if (brackets + dots > deepest_nesting) return true;
  }
  return false;
}

}  // namespace assay::base

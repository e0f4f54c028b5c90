#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

namespace assay::proctable {

struct JsonEvent {
  enum class Kind : std::uint8_t { list, object, end, key, integer, text, other };
  Kind kind;
  std::string_view member;  ///< of the outermost object
  int depth;                ///< 0 for the member's value, 1 for its elements
  std::int64_t integer;
  std::string_view text;
};

/// Walks the members of an object without building it, until `visit` returns false.
void scan_json(std::string_view text, const std::function<bool(const JsonEvent&)>& visit);

/// In ASCII, which no change of encoding harms. Nothing if `text` is not UTF-8.
std::optional<std::string> json_string(std::string_view text);

}  // namespace assay::proctable

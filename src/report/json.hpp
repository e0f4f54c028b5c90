#pragma once

#include <optional>
#include <string>

#include <nlohmann/json.hpp>

// For source files alone, since the library's header is heavy.
namespace assay::report {

/// What is absent is null in every JSON object that Assay prints.
template <typename Value>
nlohmann::ordered_json or_null(const std::optional<Value>& value) {
  return value ? nlohmann::ordered_json(*value) : nlohmann::ordered_json();
}

inline nlohmann::ordered_json or_null(const std::string& text) {
  return text.empty() ? nlohmann::ordered_json() : nlohmann::ordered_json(text);
}

/// As `--json` prints it. A path may hold bytes that are not UTF-8, which are replaced.
inline std::string json_text(const nlohmann::ordered_json& object) {
  return object.dump(2, ' ', false, nlohmann::ordered_json::error_handler_t::replace) + "\n";
}

}  // namespace assay::report

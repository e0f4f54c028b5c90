#pragma once

#include <string>
#include <vector>

#include <nlohmann/json.hpp>

#include "base/text.hpp"

// For source files alone, since the library's header is heavy.
namespace assay::experiment {

/// A JSON field as a cell of CSV. What JSON writes as null, infinity included, is empty.
inline std::string field_as_cell(const nlohmann::ordered_json& field) {
  if (field.is_string()) return field.get<std::string>();
  if (field.is_array()) return base::join(field.get<std::vector<std::string>>(), "; ");
  const std::string text = field.dump();
  return text == "null" ? "" : text;
}

}  // namespace assay::experiment

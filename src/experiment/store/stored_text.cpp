#include "experiment/store/stored_text.hpp"

#include "base/json.hpp"
#include "base/text.hpp"

namespace assay::experiment {

std::string as_stored(const std::string& text) {
  using Json = nlohmann::json;
  return base::parse_json(Json(text).dump(-1, ' ', false, Json::error_handler_t::replace));
}

Identity storable(const Identity& identity) {
  const auto spelt = [](const std::string& text) {
    return as_stored(text) == text ? text : base::printable(text);
  };
  Identity result;
  for (const auto& [label, value] : identity) result[spelt(label)] = spelt(value);
  return result;
}

}  // namespace assay::experiment

#include "base/json.hpp"

#include "base/nesting.hpp"

namespace assay::base {
namespace {

template <typename Json>
Json parse_if_shallow(std::string_view text, bool may_throw) {
  return Json::parse(nests_too_deep(text) ? std::string_view("") : text, nullptr, may_throw);
}

}  // namespace

template <typename Json>
Json parse_json(std::string_view text) {
  return parse_if_shallow<Json>(text, true);
}

template <typename Json>
Json try_parse_json(std::string_view text) {
  return parse_if_shallow<Json>(text, false);
}

template nlohmann::json parse_json(std::string_view);
template nlohmann::ordered_json parse_json(std::string_view);
template nlohmann::json try_parse_json(std::string_view);
template nlohmann::ordered_json try_parse_json(std::string_view);

}  // namespace assay::base

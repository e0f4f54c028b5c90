#include "collectives/flux_shell/option.hpp"

#include <stdexcept>

#include <nlohmann/json.hpp>

#include "base/json.hpp"

namespace assay::flux_shell {
namespace {

std::runtime_error unknown_setting(const std::string& name, const nlohmann::json& value) {
  return std::runtime_error(
      name + "=" + value.dump().substr(0, 80) +
      " is not understood; write collectives[.mode]=on|strict|auto|off, collectives.site=PROFILE "
      "or collectives.wait=SECONDS (1 to 3600)");
}

std::string mode_of(const nlohmann::json& value) {
  if (value == 1 || value == true) return "on";
  if (value == 0 || value == false) return "off";
  if (value == "auto" || value == "on" || value == "strict" || value == "off") return value;
  throw unknown_setting("collectives", value);
}

void apply_table(const nlohmann::json& table, Option& option) {
  for (const auto& [key, value] : table.items()) {
    if (key == "mode") {
      option.mode = mode_of(value);
    } else if (key == "site" && value.is_string()) {
      option.site = value;
    } else if (key == "wait" && value.is_number_integer() && value >= 1 && value <= 3600) {
      option.wait = std::chrono::seconds(value.get<int>());
    } else {
      throw unknown_setting("collectives." + key, value);
    }
  }
}

}  // namespace

Option read_option(const char* conf, const char* given) {
  Option option;
  if (conf != nullptr) apply_table(base::parse_json(conf), option);
  if (given == nullptr) return option;
  const auto value = base::parse_json(given);
  option.mode = value.is_object() ? "on" : mode_of(value);
  if (value.is_object()) apply_table(value, option);
  return option;
}

}  // namespace assay::flux_shell

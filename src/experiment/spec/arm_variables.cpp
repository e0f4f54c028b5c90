#include "experiment/spec/arm_variables.hpp"

#include <fmt/format.h>

namespace assay::experiment {

std::map<std::string, base::Value> variables_for_arm(const base::Layer& layer, std::size_t arm,
                                                     std::size_t arms) {
  const auto given = layer.find("env");
  if (given == layer.end()) return {};
  std::map<std::string, std::vector<base::Value>> by_name;
  for (const base::Value& value : given->second)
    by_name[value.text.substr(0, value.text.find('='))].push_back(value);
  std::map<std::string, base::Value> chosen;
  for (const auto& [name, values] : by_name) {
    if (values.size() > 1 && values.size() != arms) {
      throw base::Value{name, values.back().origin}.wrong(
          fmt::format("is given {} times{}", values.size(),
                      arms > 1 ? fmt::format(", for {} arms", arms) : ""),
          arms > 1 ? "give it once for all arms, or once for each" : "give it once");
    }
    chosen[name] = values[values.size() == 1 ? 0 : arm];
  }
  return chosen;
}

void refuse_repeated_variables(const base::Layer& layer) { variables_for_arm(layer, 0, 1); }

}  // namespace assay::experiment

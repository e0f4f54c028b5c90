#include "debug/stack_json.hpp"

#include <nlohmann/json.hpp>

namespace assay::debug {

nlohmann::ordered_json stacks_json(const MergedStacks& stacks) {
  using Json = nlohmann::ordered_json;
  Json groups = Json::array();
  for (const StackGroup& group : stacks.groups) {
    Json json{{"rank_set", group.rank_set.to_string()},
              {"ranks", group.ranks},
              {"frames", Json::array()}};
    for (const StackFrame& frame : group.frames) json["frames"].push_back(frame.function);
    for (const StackFrame& frame : group.frames)
      json["places"].push_back(frame.place.empty() ? Json() : Json(frame.place));
    for (const auto& [name, text] : {std::pair{"hosts", &group.hosts},
                                     {"why_not", &group.why_not},
                                     {"state", &group.state},
                                     {"wait_channel", &group.wait_channel}}) {
      if (!text->empty()) json[name] = *text;
    }
    groups.push_back(std::move(json));
  }
  return {{"finding", stacks.finding}, {"ranks", stacks.ranks}, {"groups", std::move(groups)}};
}

MergedStacks stacks_from_json(const nlohmann::ordered_json& json) {
  MergedStacks stacks{json.at("finding"), json.at("ranks")};
  for (const auto& entry : json.at("groups")) {
    const auto rank_set = base::IdSet::parse(entry.at("rank_set").get<std::string>());
    if (!rank_set || rank_set->empty()) throw std::out_of_range("a stack has no set of ranks");
    StackGroup group{.rank_set = *rank_set,
                     .ranks = entry.at("ranks"),
                     .hosts = entry.value("hosts", ""),
                     .why_not = entry.value("why_not", ""),
                     .state = entry.value("state", ""),
                     .wait_channel = entry.value("wait_channel", "")};
    for (const auto& function : entry.at("frames")) {
      const auto& place = entry.at("places").at(group.frames.size());
      group.frames.push_back({function, place.is_null() ? "" : place.get<std::string>()});
    }
    stacks.groups.push_back(std::move(group));
  }
  return stacks;
}

}  // namespace assay::debug

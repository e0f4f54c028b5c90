#include "cluster/flux_shape.hpp"

#include <map>

#include <nlohmann/json.hpp>

#include "base/id_set.hpp"
#include "base/json.hpp"
#include "cluster/job_shape.hpp"

namespace assay::cluster::flux {

std::optional<JobShape> parse_shape(std::string_view resources, const std::vector<Node>& by_rank,
                                    std::string_view owner) {
  const auto ids_at = [](const nlohmann::json& object, const char* key) {
    return base::IdSet::parse(object.value(key, "")).value();
  };
  try {
    nlohmann::json execution = base::parse_json(resources).at("execution");
    std::map<int, AlikeNodes> held;
    for (const nlohmann::json& entry : execution.at("R_lite")) {
      const nlohmann::json& children = entry.at("children");
      AlikeNodes part{.cpus = static_cast<int>(ids_at(children, "core").size()),
                      .gpus = static_cast<int>(ids_at(children, "gpu").size())};
      for (const int rank : ids_at(entry, "rank").ids()) {
        part.nodes = {by_rank.at(static_cast<std::size_t>(rank)).name};
        if (part.cpus == 0 || !held.emplace(rank, part).second) return std::nullopt;
      }
    }
    if (held.empty()) return std::nullopt;
    std::vector<AlikeNodes> parts;
    parts.reserve(held.size());
    for (auto& [rank, part] : held) parts.push_back(std::move(part));
    // A job that is given more time still holds the same.
    execution.erase("expiration");
    return job_shape(parts, std::string(owner) + execution.dump());
  } catch (const std::exception&) {
    return std::nullopt;
  }
}

}  // namespace assay::cluster::flux

#include "cluster/flux_replies.hpp"

#include <algorithm>
#include <map>
#include <stdexcept>
#include <utility>

#include <nlohmann/json.hpp>

#include "base/host_list.hpp"
#include "base/id_set.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "cluster/scheduler.hpp"

namespace assay::cluster::flux {
namespace {

using Json = nlohmann::json;

base::IdSet id_set_in(const Json& text) {
  return base::IdSet::parse(text.get<std::string>()).value();
}

std::vector<Node> nodes_in(const Json& execution) {
  std::vector<std::string> hosts;
  for (const Json& list : execution.at("nodelist")) {
    base::append(hosts, base::expand_hosts(list.get<std::string>()).value());
    if (hosts.size() > base::most_hosts) throw std::length_error("too many hosts");
  }
  std::map<std::string, int> brokers;
  for (const std::string& host : hosts) ++brokers[host];
  std::map<int, Node> amounts;
  for (const Json& entry : execution.at("R_lite")) {
    const Json& children = entry.at("children");
    const Node node{.cpus = id_set_in(children.at("core")).size(),
                    .gpus = id_set_in(children.value("gpu", "")).size()};
    const base::IdSet ranks = id_set_in(entry.at("rank"));
    if (amounts.size() + ranks.size() > hosts.size()) throw std::length_error("too few hosts");
    for (const int rank : ranks.ids()) {
      if (std::cmp_greater_equal(rank, base::most_hosts) || !amounts.emplace(rank, node).second) {
        throw std::out_of_range("no such rank");
      }
    }
  }
  std::vector<Node> nodes;
  std::size_t next = 0;
  for (const auto& [rank, amount] : amounts) {
    const std::string& host = hosts.at(next++);
    nodes.resize(static_cast<std::size_t>(rank));
    nodes.push_back({.name = brokers[host] > 1 ? host + "-rank" + std::to_string(rank) : host,
                     .address = host,
                     .cpus = amount.cpus,
                     .gpus = amount.gpus});
  }
  return nodes;
}

std::string reason_in(const Json& job) {
  const Json exception = job.value("exception", Json::object());
  if (exception.value("occurred", false) && exception.value("severity", 0) == 0) {
    const std::string type = exception.value("type", "");
    if (type == "timeout") return "its time ran out";
    const std::string note = exception.value("note", "");
    if (type == "cancel") return "it was cancelled" + (note.empty() ? "" : ": " + note);
    return note.empty() ? type : note;
  }
  const std::string state = job.at("state");
  if (state == "CLEANUP" || state == "INACTIVE") {
    return base::lower_case(job.value("result", "finished"));
  }
  if (state == "DEPEND") return "it waits for a dependency or a limit";
  if (job.value("urgency", 1) == 0) return "it is held";
  if (state == "PRIORITY") return "it waits for a priority";
  return job.value(Json::json_pointer("/annotations/sched/reason_pending"), "");
}

}  // namespace

std::optional<std::vector<Node>> parse_resources(std::string_view text) {
  try {
    return nodes_in(base::parse_json(text).at("execution"));
  } catch (const std::exception&) {
    return std::nullopt;
  }
}

std::optional<std::vector<Node>> parse_listing(std::string_view text,
                                               const std::vector<Node>& all) {
  std::map<int, Node> listed;
  for (const std::string_view line : base::split(base::trim(text), '\n')) {
    const auto fields = base::words(line);
    if (fields.empty()) return std::nullopt;
    const bool is_free = fields[0] == "free";
    if (!is_free && fields[0] != "allocated" && fields[0] != "down") return std::nullopt;
    if (fields.size() == 1) continue;
    const auto ranks = base::IdSet::parse(fields[1]);
    if (!ranks || ranks->size() > all.size()) return std::nullopt;
    for (const int rank : ranks->ids()) {
      if (static_cast<std::size_t>(rank) >= all.size()) return std::nullopt;
      const auto [entry, is_new] = listed.try_emplace(rank, all[static_cast<std::size_t>(rank)]);
      Node& node = entry->second;
      // A partly used node is listed as both free and allocated.
      node.idle = is_new && is_free;
      if (!is_new || fields.size() < 3) continue;
      for (const auto feature : base::split(fields[2], ',')) node.features.emplace_back(feature);
    }
  }
  std::vector<Node> nodes;
  nodes.reserve(listed.size());
  for (auto& [rank, node] : listed) nodes.push_back(std::move(node));
  return nodes;
}

std::optional<Job> parse_job(std::string_view text) {
  try {
    const Json record = base::parse_json(text);
    Job job{.state = record.at("state"),
            .reason = reason_in(record),
            .queue = record.value("queue", ""),
            .out_of_time = record.value(Json::json_pointer("/exception/type"), "") == "timeout",
            .uri = record.value("uri", ""),
            .runtime = base::Seconds(record.value("runtime", 0.0))};
    if (record.contains("ranks")) job.ranks = id_set_in(record.at("ranks")).ids();
    if (record.value("expiration", 0.0) > 0) {
      job.time_left = base::Seconds(record.value("t_remaining", 0.0));
    }
    return job;
  } catch (const std::exception&) {
    return std::nullopt;
  }
}

std::optional<std::string> parse_id(std::string_view text) {
  constexpr std::string_view hooked_f = "\xc6\x92";
  std::string id(base::trim(text));
  if (id.starts_with(hooked_f)) id.replace(0, hooked_f.size(), "f");
  const auto is_plain = [](unsigned char letter) { return std::isalnum(letter) != 0; };
  if (!id.starts_with('f') || !std::ranges::all_of(id, is_plain)) return std::nullopt;
  return id;
}

std::optional<Uptime> parse_uptime(std::string_view text) {
  const auto fields = base::words(text);
  const auto says = [&](const char* part) { return text.find(part) != std::string_view::npos; };
  if (fields.size() < 2 || !says(" depth ")) return std::nullopt;
  return Uptime{std::string(fields[1]), says(" drained") || says(" offline")};
}

std::optional<JobShape> parse_shape(std::string_view resources, const std::vector<Node>& by_rank,
                                    std::string_view owner) {
  try {
    Json execution = base::parse_json(resources).at("execution");
    std::map<int, AlikeNodes> held;
    for (const Json& entry : execution.at("R_lite")) {
      const Json& children = entry.at("children");
      AlikeNodes part{.cpus = static_cast<int>(id_set_in(children.value("core", "")).size()),
                      .gpus = static_cast<int>(id_set_in(children.value("gpu", "")).size())};
      for (const int rank : id_set_in(entry.value("rank", "")).ids()) {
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

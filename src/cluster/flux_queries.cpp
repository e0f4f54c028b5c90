#include "cluster/flux_queries.hpp"

#include <algorithm>
#include <array>

#include "base/id_set.hpp"
#include "base/text.hpp"
#include "cluster/flux_commands.hpp"

namespace assay::cluster::flux {

bool is_about_no_job(const base::Captured& reply) {
  return std::ranges::any_of(
      std::array{" unknown\n", "invalid JobID", "unknown job", "job is inactive"},
      [&](const char* part) { return mentions(reply.err, part); });
}

bool answers_about_a_job(const base::Captured& reply) {
  return reply.ending.succeeded() || is_about_no_job(reply);
}

std::string nearest_uri(const std::string& uri) {
  const std::string here = "ssh://" + base::host_name() + "/";
  return uri.starts_with(here) ? "local:///" + uri.substr(here.size()) : uri;
}

base::Command active_jobs(const std::string& uri) {
  return command({"jobs", "--count=0", "--filter=active", "-no", "{id.f58} {name}"}, uri);
}

std::vector<std::string> named(const base::Command& list, const std::string& reply,
                               const std::function<bool(std::string_view)>& wanted) {
  std::vector<std::string> ids;
  for (const std::string_view line : base::split(reply, '\n')) {
    if (line.empty()) continue;
    const std::size_t space = std::min(line.find(' '), line.size());
    std::string id = understood(parse_id(line.substr(0, space)), list, reply);
    if (wanted(base::trim(line.substr(space)))) ids.push_back(std::move(id));
  }
  return ids;
}

std::optional<std::vector<std::string>> in_service(const Instance& instance, std::string& trouble) {
  if (instance.uri.empty()) return std::nullopt;
  const base::Captured reply = base::capture(command({"uptime"}, instance.uri));
  const auto uptime = parse_uptime(reply.out);
  trouble = uptime ? "its state is " + uptime->state : last_words(reply);
  if (!uptime || uptime->state != "run") return std::nullopt;
  if (!uptime->lacks_nodes) return instance.names;
  const base::Command list = up_nodes(instance.uri);
  const base::Captured up = base::capture(list);
  if (up.ending.succeeded()) return names_in(instance, list, up.out);
  trouble = last_words(up);
  return std::nullopt;
}

base::Command up_nodes(const std::string& uri) {
  return command({"resource", "list", "-s", "up", "-no", "{ranks}"}, uri);
}

std::vector<std::string> names_in(const Instance& instance, const base::Command& list,
                                  const std::string& reply) {
  base::IdSet up;
  for (const auto word : base::words(reply)) {
    up.add(understood(base::IdSet::parse(word), list, reply));
  }
  std::vector<std::string> names;
  for (const int rank : up.ids()) {
    if (static_cast<std::size_t>(rank) >= instance.names.size()) throw unreadable(list, reply);
    names.push_back(instance.names[static_cast<std::size_t>(rank)]);
  }
  return names;
}

}  // namespace assay::cluster::flux

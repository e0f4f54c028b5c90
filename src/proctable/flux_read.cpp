#include <utility>

#include <fmt/format.h>

#include "proctable/flux_list.hpp"
#include "proctable/limits.hpp"
#include "proctable/parts.hpp"

// Flux 0.88 joins its shells' lists without regard to whether a run ascends or repeats. So a lone 1
// followed by 2,2,2 becomes 1,2,3,4, in `hosts` and in `ranks` alike, and a lone pid 7 followed by
// 7,8,9 becomes 7,7,7,7. Each shell's first entry is always right.

namespace assay::proctable {
namespace {

struct Reply {
  std::map<std::string, FluxList, std::less<>> lists;
  std::string task_map;
};

Reply parse_reply(std::string_view text) {
  Reply reply;
  scan_json(text, [&](const JsonEvent& event) {
    const std::string_view member = event.member;
    if (member == "taskmap") {
      if (event.kind != JsonEvent::Kind::text) throw Fault("taskmap is not a string");
      reply.task_map = event.text;
    }
    const bool names = member == "hosts" || member == "executables";
    if (!names && member != "ids" && member != "pids" && member != "ranks" && member != "local_ids")
      return true;
    auto list = reply.lists.find(member);
    if (list == reply.lists.end()) list = reply.lists.emplace(member, FluxList(names)).first;
    try {
      list->second.take(event);
    } catch (const Fault& fault) {
      throw Fault(fmt::format("{}: {}", member, fault.what()));
    }
    return true;
  });
  for (const char* needed : {"hosts", "executables", "ids", "pids"}) {
    if (!reply.lists.contains(needed)) throw Fault(fmt::format("it has no list of {}", needed));
  }
  const int size = reply.lists.at("ids").size();
  for (const auto& [member, list] : reply.lists) {
    if (list.size() != size)
      throw Fault(fmt::format("it has {} ids but {} {}", size, list.size(), member));
  }
  return reply;
}

bool may_be_a_repeat(const FluxList::Item& item) { return item.ascending && item.place >= 2; }

// Follows the reply from shell to shell, and knows each entry's host.
class Shells {
 public:
  explicit Shells(Reply& reply) : hosts_(reply.lists.at("hosts")) {
    if (reply.lists.contains("ranks")) brokers_ = &reply.lists.at("ranks");
    if (reply.task_map.empty()) return;
    mapped_ = true;
    map_ = TaskMap::parse(reply.task_map);
    if (map_.ranks() != hosts_.size())
      throw Fault(fmt::format("it has {} ranks, but its task map {}", hosts_.size(), map_.ranks()));
  }

  const std::string& next_host(int rank) {
    const FluxList::Item host = hosts_.next();
    if (mapped_) {
      follow_map(host, rank);
    } else {
      follow_brokers(host, rank);
    }
    return host_;
  }

 private:
  void follow_map(const FluxList::Item& host, int rank) {
    const int node = map_.place_of(within("a rank", rank, 0, map_.ranks() - 1)).node;
    if (node == shell_) return;
    if (node < shell_) throw Fault(fmt::format("rank {} is not where the task map puts it", rank));
    shell_ = node;
    host_ = hosts_.name_of(host);
  }

  void follow_brokers(const FluxList::Item& host, int rank) {
    std::string name = hosts_.name_of(host);
    // Early versions of Flux send no `ranks`.
    const FluxList::Item broker = brokers_ != nullptr ? brokers_->next() : FluxList::Item{};
    const bool same_shell =
        brokers_ != nullptr && broker.value == std::exchange(shell_, broker.value);
    if (may_be_a_repeat(host) && same_shell) return;
    if (may_be_a_repeat(host) && (brokers_ == nullptr || may_be_a_repeat(broker))) {
      throw Fault(fmt::format("rank {} may be on {} or on {}, since Flux 0.88 writes both alike",
                              rank, excerpt(name), excerpt(host_)),
                  R"(use assay ps --job ID, or add "taskmap":"MAP" to the reply, with the MAP )"
                  "that flux job taskmap ID prints");
    }
    if (same_shell && name != host_) {
      throw Fault(fmt::format("broker {} is on both {} and {}", broker.value, excerpt(host_),
                              excerpt(name)));
    }
    host_ = std::move(name);
  }

  FluxList& hosts_;
  FluxList* brokers_ = nullptr;
  bool mapped_ = false;
  TaskMap map_;
  int shell_ = -1;
  std::string host_;
};

}  // namespace

Table from_flux(std::string_view text) {
  Reply reply = parse_reply(text);
  Shells shells(reply);
  FluxList& ids = reply.lists.at("ids");
  FluxList& pids = reply.lists.at("pids");
  FluxList& executables = reply.lists.at("executables");
  const auto local_ids = reply.lists.find("local_ids");
  Builder builder;
  Names hosts(Names::Kind::host);
  std::vector<int> ranks_on;
  std::vector<bool> seen(static_cast<std::size_t>(ids.size()));
  std::size_t last_node = 0;
  for (int i = 0; i < ids.size(); ++i) {
    const int rank = within("a rank", ids.next().value, 0, ids.size() - 1);
    if (seen[static_cast<std::size_t>(rank)])
      throw Fault(fmt::format("rank {} is listed twice", rank));
    seen[static_cast<std::size_t>(rank)] = true;
    const std::string& host = shells.next_host(rank);
    const auto node = static_cast<std::size_t>(hosts.number_of(host));
    ranks_on.resize(hosts.all().size());
    const FluxList::Item pid = pids.next();
    if (std::exchange(last_node, node) == node && pid.place > 0 && !pid.ascending) {
      throw Fault(fmt::format("pid {} is given to several ranks on {}, a fault of Flux 0.88",
                              pid.value, excerpt(host)),
                  "start the job with assay run, whose ranks report their own pids");
    }
    const int index = ranks_on[node]++;
    builder.add({rank, host,
                 local_ids == reply.lists.end() ? index : local_ids->second.next().value, pid.value,
                 executables.name_of(executables.next())});
  }
  return builder.finish();
}

}  // namespace assay::proctable

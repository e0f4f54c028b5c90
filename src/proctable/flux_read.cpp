#include <cstdint>
#include <cstdlib>
#include <limits>
#include <string>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "proctable/json.hpp"
#include "proctable/limits.hpp"
#include "proctable/parts.hpp"

// Flux 0.88 joins its shells' lists without regard to whether a run ascends or repeats. So a lone 1
// followed by 2,2,2 becomes 1,2,3,4, in `hosts` and in `ranks` alike, and a lone pid 7 followed by
// 7,8,9 becomes 7,7,7,7. Each shell's first entry is always right.

namespace assay::proctable {
namespace {

/// One of the parallel lists of Flux's reply: integers, or names as prefixes with integer suffixes.
/// It is counted as it is parsed, and expanded only as it is read.
class FluxList {
 public:
  explicit FluxList(bool of_names) : of_names_(of_names) {}
  void take(const JsonEvent& event);
  int size() const { return size_; }

  struct Item {
    int value;
    int place;  ///< in its run
    bool ascending;
    int prefix;
  };
  Item next();
  std::string name_of(const Item& item) const;

 private:
  struct Entry {
    int delta, span, repeat, prefix;
    bool restarts;  // from 0, as each prefix's suffixes do
  };
  void take_number(const JsonEvent& event, int depth);
  void add(int delta, int span, int repeat);

  bool of_names_;
  Names prefixes_{Names::Kind::executable};
  std::vector<Entry> entries_;
  int size_ = 0;

  std::vector<int> pending_;
  int prefix_ = -1;
  bool restarts_ = true;

  std::size_t entry_ = 0;
  int round_ = 0;
  int place_ = 0;
  int value_ = 0;
};

constexpr int largest_int = std::numeric_limits<int>::max();

void FluxList::add(int delta, int span, int repeat) {
  within("a repeat count", repeat, 0, most_ranks);
  const auto count = (std::int64_t{std::abs(span)} + 1) * (repeat + 1);
  size_ = within("the number of ranks", size_ + count, 1, most_ranks);
  entries_.push_back({delta, span, repeat, prefix_, std::exchange(restarts_, false)});
}

// `depth` is 0 for the list of integers itself.
void FluxList::take_number(const JsonEvent& event, int depth) {
  using Kind = JsonEvent::Kind;
  const bool bracket =
      (event.kind == Kind::list && depth < 2) || (event.kind == Kind::end && depth == 0);
  if (event.kind == Kind::integer && depth > 0 && pending_.size() < 3) {
    const int number = within("a number", event.integer, -largest_int, largest_int);
    if (depth == 1) add(number, 0, 0);
    if (depth == 2) pending_.push_back(number);
  } else if (event.kind == Kind::end && depth == 1 && pending_.size() >= 2) {
    add(pending_[0], pending_[1], pending_.size() == 3 ? pending_[2] : 0);
    pending_.clear();
  } else if (!bracket) {
    throw Fault("it is not a list of DELTA, [DELTA,SPAN] or [DELTA,SPAN,REPEAT]");
  }
}

void FluxList::take(const JsonEvent& event) {
  using Kind = JsonEvent::Kind;
  const bool bracket = event.kind == Kind::list || event.kind == Kind::end;
  if (!of_names_) {
    take_number(event, event.depth);
  } else if (event.kind == Kind::text && event.depth > 0 && prefix_ < 0) {
    prefix_ = prefixes_.number_of(event.text);
    restarts_ = true;
    if (event.depth > 1) return;
    add(-1, 0, 0);
    prefix_ = -1;
  } else if (event.depth >= 2 && prefix_ >= 0) {
    take_number(event, event.depth - 2);
  } else if (event.depth < 2 && bracket) {
    prefix_ = -1;
  } else {
    throw Fault("it is not a list of NAME or [PREFIX,SUFFIXES]");
  }
}

FluxList::Item FluxList::next() {
  const Entry& entry = entries_[entry_];
  std::int64_t value = entry.restarts && round_ == 0 && place_ == 0 ? 0 : value_;
  if (place_ == 0) value += entry.delta;
  if (place_ > 0 && entry.span > 0) ++value;
  value_ = within("a number", value, of_names_ ? -1 : 0, largest_int);
  const Item item{value_, place_, entry.span > 0, entry.prefix};
  if (place_++ == std::abs(entry.span)) {
    place_ = 0;
    if (round_++ == entry.repeat) {
      round_ = 0;
      ++entry_;
    }
  }
  return item;
}

std::string FluxList::name_of(const Item& item) const {
  const std::string& prefix = prefixes_.all()[static_cast<std::size_t>(item.prefix)];
  return item.value < 0 ? prefix : prefix + std::to_string(item.value);
}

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

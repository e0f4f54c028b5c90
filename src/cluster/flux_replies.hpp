#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cluster/scheduler.hpp"

// What Flux's commands print. Each parser gives nothing for text that it cannot read.

namespace assay::cluster::flux {

/// The nodes of a resource set (RFC 20), by broker rank. Brokers that share a host are named
/// HOST-rankN.
std::optional<std::vector<Node>> parse_resources(std::string_view text);

/// Of `all`, those in a listing of `{state} {ranks} {propertiesx}`, with features and idleness.
std::optional<std::vector<Node>> parse_listing(std::string_view text, const std::vector<Node>& all);

struct Job {
  std::string state;   ///< "SCHED", "RUN"
  std::string reason;  ///< what the job itself says of why it waits, or how it ended
  std::string queue;
  bool out_of_time = false;
  std::vector<int> ranks;  ///< in the parent. The child numbers them from 0, in this order
  std::string uri;         ///< empty until its own brokers listen
  base::Seconds runtime{};
  std::optional<base::Seconds> time_left;

  bool has_ended() const { return state == "CLEANUP" || state == "INACTIVE"; }
};

/// From `flux jobs --json ID`.
std::optional<Job> parse_job(std::string_view text);

/// In ASCII, which every locale and file can hold.
std::optional<std::string> parse_id(std::string_view text);

struct Uptime {
  std::string state;  ///< the broker's: "init", "run", "cleanup"
  bool lacks_nodes = false;
};

std::optional<Uptime> parse_uptime(std::string_view text);

/// What a resource set (RFC 20) holds, under the names that `by_rank` gives its broker ranks.
/// `owner` tells its job or instance from others. Flux has no slots. Nothing if it cannot be read.
std::optional<JobShape> parse_shape(std::string_view resources, const std::vector<Node>& by_rank,
                                    std::string_view owner);

}  // namespace assay::cluster::flux

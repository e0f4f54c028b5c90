#include "collectives/fabric/policy.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "base/text.hpp"

namespace assay::fabric {
namespace {

struct Quota {
  int trees = 0;
  std::string why;
};

// The pool is shared by as many eligible jobs as can run at once.
Quota quota_of(const Policy& policy, int least) {
  if (policy.trees)
    return {*policy.trees, "the site gives each job " + base::counted(*policy.trees, "tree")};
  if (!policy.system_nodes) return {0, "neither fabric-trees nor fabric-system-nodes is set"};
  const int pool = policy.pool.value_or(usual_pool);
  const std::int64_t jobs =
      std::int64_t{std::max(1, *policy.system_nodes / least)} * policy.jobs_per_node;
  const auto trees = static_cast<int>(pool / jobs);
  return {trees, fmt::format("a pool of {} for up to {} at once gives each {}", pool,
                             base::counted(jobs, "eligible job"), base::counted(trees, "tree"))};
}

std::string threshold_text(const Policy& policy, int least) {
  if (policy.min_nodes) return fmt::format("the threshold of {}", least);
  return fmt::format("the threshold of {} ({:g}% of {})", least, policy.min_share * 100,
                     *policy.system_nodes);
}

}  // namespace

std::optional<int> threshold(const Policy& policy) {
  if (policy.min_nodes || !policy.system_nodes) return policy.min_nodes;
  // In binary, 7% of 100 is a little over 7.
  const double nodes = policy.min_share * *policy.system_nodes * (1 - 1e-14);
  return std::max(1, static_cast<int>(std::ceil(nodes)));
}

Decision decide(const Policy& policy, int nodes, CollectivesMode mode) {
  const auto least = threshold(policy);
  const auto refuse = [&](std::string why) {
    return Decision{.min_nodes = least.value_or(0), .why = std::move(why)};
  };
  if (mode == CollectivesMode::off) return refuse("the job asks to run without collectives");
  if (!least)
    return refuse(
        "the site sets neither fabric-system-nodes nor a count of nodes in fabric-min-nodes");

  const bool below = nodes < *least;
  std::string why = fmt::format("a job of {} {} {}", base::counted(nodes, "node"),
                                below ? "is below" : "reaches", threshold_text(policy, *least));
  if (below && (mode != CollectivesMode::on || !policy.below_allowed)) return refuse(why);
  if (mode == CollectivesMode::automatic && !policy.always) {
    return refuse(why + ", but the site gives collectives only on request");
  }
  if (below) why += ", but the site allows that on request";
  const Quota quota = quota_of(policy, *least);
  if (quota.trees < 1) return refuse(why + ", but " + quota.why);
  return {true, std::min(nodes, *least), quota.trees, why + "; " + quota.why};
}

}  // namespace assay::fabric

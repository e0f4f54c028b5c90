#pragma once

#include <map>
#include <string>
#include <vector>

#include "cluster/scheduler.hpp"
#include "node/probe/probe.hpp"

namespace assay::launch {

struct Survey {
  std::map<std::string, node::Answer> answers;  ///< a node that is missing did not answer
  std::string complaint;                        ///< the launcher's last words
};

/// Puts one question to `assay-node` on each of `hosts`, in one launch. A question with marks to
/// end is clean-up, which goes on after a stop signal.
Survey survey(cluster::Scheduler& scheduler, const std::string& job, const std::string& mark,
              const std::vector<std::string>& hosts, const node::Question& question,
              bool echo = false);

}  // namespace assay::launch

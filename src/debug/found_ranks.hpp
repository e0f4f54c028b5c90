#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cluster/reach.hpp"
#include "debug/live_job.hpp"
#include "launch/registry.hpp"
#include "node/rank/rank_process.hpp"

// The parts behind `find_live_job`.
namespace assay::debug {

/// What the nodes answered to `assay-rank --find`.
struct NodeAnswers : rank::RankProcesses {
  std::string trouble;  ///< what the launcher said, for a node that did not answer
};
NodeAnswers ask_nodes(const cluster::Reach& reach, const std::string& what,
                      const std::string& which);

/// `ranks` has each rank once, in order. `hosts` is by node, as far as it is known.
LiveJob job_of(const std::vector<rank::RankProcess>& ranks, const cluster::Reach& reach,
               const std::map<std::string, std::string>& hosts);

/// One look. The error says why a later one may do better, and is what counts if none does.
struct Attempt {
  std::optional<LiveJob> job;
  std::optional<base::Error> lack;
  std::vector<std::string> warnings;
};

/// The launch that `start` has under way, as its nodes see it now.
Attempt look_at_start(const launch::Start& start);

/// The launch `step`, or the only one, inside a job. One of `starts` is looked at as that.
Attempt look_at_job(cluster::Kind kind, const cluster::Reach& reach, const std::string& step,
                    const std::vector<launch::Start>& starts);

/// What `--step` calls it.
std::string step_name(const launch::Start& start);

}  // namespace assay::debug

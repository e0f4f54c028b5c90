#include "debug/found_ranks.hpp"

#include "base/text.hpp"
#include "cluster/query.hpp"

namespace assay::debug {
namespace {

// The ranks know their host's name, which need not be what the scheduler calls the node.
class NodeNames {
 public:
  NodeNames(cluster::Reach reach, const std::map<std::string, std::string>& hosts)
      : reach_(std::move(reach)), asked_(!hosts.empty()) {
    learn(hosts);
    for (const std::string& node : reach_.nodes) nodes_.try_emplace(node, node);
  }

  std::optional<std::string> node_of(const std::string& host) {
    if (!nodes_.contains(host) && !std::exchange(asked_, true)) {
      learn(ask_nodes(reach_, "node", "-").hosts);
    }
    const auto found = nodes_.find(host);
    return found == nodes_.end() ? std::nullopt : std::optional(found->second);
  }

  const cluster::Reach& reach() const { return reach_; }

 private:
  void learn(const std::map<std::string, std::string>& hosts) {
    for (const auto& [node, host] : hosts) nodes_.try_emplace(host, node);
  }

  cluster::Reach reach_;
  bool asked_;
  std::map<std::string, std::string> nodes_;
};

base::Error out_of_reach(const std::string& hosts) {
  return {base::Exit::failed, "none of the job's nodes answers to the name " + hosts,
          "check that the node is up"};
}

}  // namespace

NodeAnswers ask_nodes(const cluster::Reach& reach, const std::string& what,
                      const std::string& which) {
  const base::Captured reply = base::capture(
      reach.probe(reach.nodes, {base::helper_program("assay-rank"), "--find", what, which}),
      {.timeout = base::Seconds(15 + 0.02 * static_cast<double>(reach.nodes.size())),
       .input = base::Input::idle_pipe});
  return {rank::parse_rank_processes(reply.out), reply.ending.timed_out
                                                     ? "the question timed out"
                                                     : cluster::last_words({.err = reply.err})};
}

LiveJob job_of(const std::vector<rank::RankProcess>& ranks, const cluster::Reach& reach,
               const std::map<std::string, std::string>& hosts) {
  std::vector<proctable::Process> processes;
  processes.reserve(ranks.size());
  for (const rank::RankProcess& rank : ranks) {
    processes.push_back({rank.rank, rank.host, rank.local, rank.pid, rank.executable});
  }
  LiveJob job{.table = proctable::Table::of(processes)};
  for (const rank::RankProcess& rank : ranks) {
    job.start_ticks.push_back(rank.ticks);
    if (rank.ended) job.absent.add(rank.rank);
  }
  const auto names = std::make_shared<NodeNames>(reach, hosts);
  job.node_of = [names](const std::string& host) { return names->node_of(host).value_or(host); };
  job.on_hosts = [names](const std::vector<std::string>& some,
                         const std::vector<std::string>& argv) {
    std::vector<std::string> nodes;
    for (const std::string& host : some) {
      if (const auto node = names->node_of(host)) nodes.push_back(*node);
    }
    if (nodes.empty()) throw out_of_reach(base::join(some, ", "));
    return names->reach().probe(nodes, argv);
  };
  job.interactively = [names](const std::string& host, const std::vector<std::string>& argv) {
    const auto node = names->node_of(host);
    if (!node) throw out_of_reach(host);
    return names->reach().interactively(*node, argv);
  };
  return job;
}

}  // namespace assay::debug

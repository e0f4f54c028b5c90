#include "cluster/flux_placement.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "base/id_set.hpp"
#include "base/text.hpp"

namespace assay::cluster::flux {
namespace {

// A task map (RFC 34) is a list of [FIRST NODE, NODES, TASKS ON EACH, REPEATS].
class TaskMap {
 public:
  void add(int node, int tasks) {
    if (blocks_.empty() || blocks_.back().first + blocks_.back().nodes != node ||
        blocks_.back().tasks != tasks) {
      blocks_.push_back({node, 0, tasks});
    }
    ++blocks_.back().nodes;
  }

  std::string text() const {
    std::vector<std::string> parts;
    parts.reserve(blocks_.size());
    for (const Block& block : blocks_) {
      parts.push_back(fmt::format("[{},{},{},1]", block.first, block.nodes, block.tasks));
    }
    return "[" + base::join(parts, ",") + "]";
  }

 private:
  struct Block {
    int first;
    int nodes;
    int tasks;
  };
  std::vector<Block> blocks_;
};

}  // namespace

// A constraint picks the nodes but not their order.
std::vector<std::string> placement_words(const Step& step, const std::vector<int>& brokers) {
  const base::IdSet set(brokers);
  std::vector<std::string> words{fmt::format("-N{}", step.nodes),
                                 step.uneven_ranks
                                     ? fmt::format("-n{}", step.ranks())
                                     : fmt::format("--tasks-per-node={}", step.ranks_per_node),
                                 "--requires=rank:" + set.to_string()};
  const bool is_block = step.order == placement::Order::block;
  if (is_block && !step.uneven_ranks && std::ranges::is_sorted(brokers)) return words;
  const std::vector<int> ascending = set.ids();
  TaskMap map;
  for (int turn = 0; turn < (is_block ? step.nodes : step.ranks()); ++turn) {
    const int broker = brokers.at(static_cast<std::size_t>(turn % step.nodes));
    map.add(static_cast<int>(std::ranges::lower_bound(ascending, broker) - ascending.begin()),
            is_block ? static_cast<int>(step.ranks_on(turn).size()) : 1);
  }
  words.push_back("--taskmap=manual:" + map.text());
  return words;
}

// `flux R decode` prints "rank1/core[0-7],gpu[0,2-3]". A task with no GPU gets -1.
std::string see_task_gpus() {
  return R"sh(g=$(flux kvs get resource.R | flux R decode --include=$r --short) && )sh"
         R"sh(g=$(for i in $(echo "$g" | sed -n "s/.*gpu//p" | tr -c 0-9- " "); do )sh"
         R"sh(seq ${i%-*} ${i#*-}; done | paste -sd,) && )sh"
         R"sh(export CUDA_DEVICE_ORDER=PCI_BUS_ID CUDA_VISIBLE_DEVICES=${g:--1})sh";
}

}  // namespace assay::cluster::flux

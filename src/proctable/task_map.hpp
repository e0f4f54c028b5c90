#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace assay::proctable {

/// Which node each rank is on, in the notation of Flux's RFC 34.
class TaskMap {
 public:
  /// `repeat` times over, `per_node` ranks on each of `nodes` nodes from `first_node`.
  struct Block {
    int first_node;
    int nodes;
    int per_node;
    int repeat;
  };
  struct Place {
    int node;
    int index;  ///< among the node's ranks
  };

  TaskMap() = default;
  static TaskMap of(const std::vector<int>& node_of_rank);
  /// Bare or wrapped with its version. Throws a Fault.
  static TaskMap parse(std::string_view text);
  std::string to_string() const;

  int ranks() const { return ranks_; }
  int nodes() const { return static_cast<int>(ranks_on_.size()); }
  int ranks_on(int node) const { return ranks_on_[static_cast<std::size_t>(node)]; }
  const std::vector<Block>& blocks() const { return blocks_; }
  Place place_of(int rank) const;

  /// Calls `visit(node)` for each rank in turn.
  template <typename Visit>
  void for_each(const Visit& visit) const {
    for (const Block& block : blocks_) {
      for (int round = 0; round < block.repeat; ++round) {
        for (int node = block.first_node; node < block.first_node + block.nodes; ++node) {
          for (int i = 0; i < block.per_node; ++i) visit(node);
        }
      }
    }
  }

 private:
  void add(const Block& block);

  struct Start {
    int rank;
    std::size_t earlier;  // the block's first entry in `earlier_`
  };
  std::vector<Block> blocks_;
  std::vector<Start> starts_;
  std::vector<int> earlier_;  // for each node of each block, the ranks that it had before
  std::vector<int> ranks_on_;
  int ranks_ = 0;
};

}  // namespace assay::proctable

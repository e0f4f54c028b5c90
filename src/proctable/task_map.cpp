#include "proctable/task_map.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "base/text.hpp"
#include "proctable/limits.hpp"

namespace assay::proctable {
namespace {

bool take_prefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

std::string without_spaces(std::string_view text) {
  std::string result;
  bool spaced = false;
  const auto is_digit = [](char letter) { return letter >= '0' && letter <= '9'; };
  for (const char letter : text) {
    const bool space = letter == ' ' || letter == '\n' || letter == '\t' || letter == '\r';
    // A space inside a number stays, to be refused.
    if (spaced && is_digit(letter) && !result.empty() && is_digit(result.back())) result += ' ';
    if (!space) result += letter;
    spaced = space;
  }
  return result;
}

std::string_view unwrapped(std::string_view text) {
  for (const auto& [open, close] :
       {std::pair<std::string_view, std::string_view>{R"({"version":1,"map":)", "}"},
        {R"({"map":)", R"(,"version":1})"}}) {
    if (take_prefix(text, open) && text.ends_with(close))
      return text.substr(0, text.size() - close.size());
  }
  return text;
}

}  // namespace

void TaskMap::add(const Block& block) {
  within("a block's first node", block.first_node, 0, most_nodes - 1);
  within("a block's node count", block.nodes, 1, most_nodes - block.first_node);
  within("a block's ranks per node", block.per_node, 1, most_ranks);
  within("a block's repeat count", block.repeat, 1, most_ranks);
  const int each =
      within("the number of ranks", std::int64_t{block.per_node} * block.repeat, 1, most_ranks);
  starts_.push_back({ranks_, earlier_.size()});
  ranks_ = within("the number of ranks", ranks_ + std::int64_t{each} * block.nodes, 1, most_ranks);
  blocks_.push_back(block);
  const auto first = static_cast<std::size_t>(block.first_node);
  const auto end = first + static_cast<std::size_t>(block.nodes);
  ranks_on_.resize(std::max(ranks_on_.size(), end));
  for (std::size_t node = first; node < end; ++node) {
    earlier_.push_back(ranks_on_[node]);
    ranks_on_[node] += each;
  }
}

TaskMap TaskMap::of(const std::vector<int>& node_of_rank) {
  std::vector<Block> rounds;
  for (auto at = node_of_rank.begin(); at != node_of_rank.end();) {
    const int node = *at;
    const auto end = std::find_if(at, node_of_rank.end(), [&](int next) { return next != node; });
    const auto count = static_cast<int>(end - at);
    at = end;
    if (!rounds.empty() && rounds.back().per_node == count &&
        rounds.back().first_node + rounds.back().nodes == node) {
      ++rounds.back().nodes;
    } else {
      rounds.push_back({node, 1, count, 1});
    }
  }
  TaskMap map;
  for (auto at = rounds.begin(); at != rounds.end();) {
    Block block = *at;
    for (++at; at != rounds.end() && at->first_node == block.first_node &&
               at->nodes == block.nodes && at->per_node == block.per_node;
         ++at) {
      ++block.repeat;
    }
    map.add(block);
  }
  return map;
}

TaskMap TaskMap::parse(std::string_view text) {
  const std::string bare = without_spaces(text);
  std::string_view rest = unwrapped(bare);
  const auto malformed = [&] {
    return Fault("the task map is not a list of [node,nodes,ranks,repeat] at " + excerpt(rest));
  };
  const auto number_before = [&](char end) {
    const std::size_t length = rest.find(end);
    const auto number = base::to_number<int>(rest.substr(0, length));
    if (!number || length == std::string_view::npos) throw malformed();
    rest.remove_prefix(length + 1);
    return *number;
  };
  TaskMap map;
  if (!take_prefix(rest, "[")) throw malformed();
  while (rest != "]") {
    if (!take_prefix(rest, map.blocks_.empty() ? "[" : ",[")) throw malformed();
    map.add({number_before(','), number_before(','), number_before(','), number_before(']')});
  }
  return map;
}

std::string TaskMap::to_string() const {
  std::string text = "[";
  for (const Block& block : blocks_) {
    text += fmt::format("{}[{},{},{},{}]", text.size() > 1 ? "," : "", block.first_node,
                        block.nodes, block.per_node, block.repeat);
  }
  return text + "]";
}

TaskMap::Place TaskMap::place_of(int rank) const {
  const auto start = std::ranges::upper_bound(starts_, rank, {}, &Start::rank) - 1;
  const Block& block = blocks_[static_cast<std::size_t>(start - starts_.begin())];
  const int offset = rank - start->rank;
  const int round = offset / (block.nodes * block.per_node);
  const int node = offset / block.per_node % block.nodes;
  const int earlier = earlier_[start->earlier + static_cast<std::size_t>(node)];
  return {block.first_node + node, earlier + round * block.per_node + offset % block.per_node};
}

}  // namespace assay::proctable

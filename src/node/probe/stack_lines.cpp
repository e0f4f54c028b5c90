#include <algorithm>

#include <nlohmann/json.hpp>

#include "base/json.hpp"
#include "node/probe/answer_lines.hpp"
#include "node/probe/stack_exchange.hpp"

// `frames` and `stacks` are tables. A stack is [frames, why_not, state, wait_channel], and each of
// `ranks` is [rank, pid, stack].
namespace assay::node {
namespace {

std::size_t place_in(nlohmann::json& table, std::map<std::string, std::size_t>& places,
                     nlohmann::json entry) {
  const auto [place, is_new] = places.try_emplace(
      entry.dump(-1, ' ', true, nlohmann::json::error_handler_t::replace), table.size());
  if (is_new) table.push_back(std::move(entry));
  return place->second;
}

std::vector<RankStack> stacks_in(const std::string& host, const std::string& text) try {
  const auto json = base::parse_json(text);
  std::vector<RankStack> stacks;
  for (const auto& rank : json.at("ranks")) {
    const auto& shared = json.at("stacks").at(rank.at(2).get<std::size_t>());
    RankStack stack{rank.at(0), host, rank.at(1), {}, shared.at(1), shared.at(2), shared.at(3)};
    for (const auto& number : shared.at(0)) {
      const auto& frame = json.at("frames").at(number.get<std::size_t>());
      stack.frames.push_back({frame.at(0), frame.at(1), frame.at(2)});
    }
    stacks.push_back(std::move(stack));
  }
  return stacks;
} catch (const nlohmann::json::exception&) {
  return {};
}

}  // namespace

std::vector<std::string> stack_lines(const std::string& host,
                                     const std::vector<RankStack>& stacks) {
  using nlohmann::json;
  json answer{{"frames", json::array()}, {"stacks", json::array()}, {"ranks", json::array()}};
  std::map<std::string, std::size_t> frame_places;
  std::map<std::string, std::size_t> stack_places;
  for (const RankStack& stack : stacks) {
    json frames = json::array();
    for (const Frame& frame : stack.frames) {
      frames.push_back(place_in(answer["frames"], frame_places,
                                json::array({frame.function, frame.module, frame.place})));
    }
    const std::size_t place =
        place_in(answer["stacks"], stack_places,
                 json::array({frames, stack.why_not, stack.state, stack.wait_channel}));
    answer["ranks"].push_back(json::array({stack.rank, stack.pid, place}));
  }
  return cut_into_lines(host, answer.dump(-1, ' ', true, json::error_handler_t::replace));
}

std::vector<RankStack> parse_stacks(std::string_view output) {
  std::vector<RankStack> stacks;
  for (const auto& [host, text] : join_lines(output)) {
    std::ranges::move(stacks_in(host, text), std::back_inserter(stacks));
  }
  std::ranges::sort(stacks, {}, &RankStack::rank);
  return stacks;
}

}  // namespace assay::node

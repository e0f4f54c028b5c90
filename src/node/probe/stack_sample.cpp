#include "node/probe/stack_sample.hpp"

#include <fcntl.h>

#include <algorithm>
#include <map>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "base/command.hpp"
#include "base/file.hpp"
#include "base/json.hpp"
#include "base/process_list.hpp"
#include "base/text.hpp"
#include "node/probe/probe.hpp"

// `targets` has a line `RANK PID START_TICKS` for each rank, host by host. So that a node need read
// only its own, `hosts` has a line `NAME OFFSET LENGTH` for each.

namespace assay::node {
namespace {

struct HostPart {
  std::string_view name;
  std::uint64_t offset = 0;
  std::size_t length = 0;
};

std::string_view without_domain(std::string_view host) { return host.substr(0, host.find('.')); }

std::vector<StackTarget> targets_in(const base::File& file, const HostPart& part) {
  const std::string text =
      file.read_at(part.offset, std::min<std::uint64_t>(part.length, file.size()));
  std::vector<StackTarget> targets;
  for (const std::string_view line : base::split(text, '\n')) {
    const auto fields = base::words(line);
    if (fields.size() != 3) continue;
    const auto rank = base::to_number<int>(fields[0]);
    const auto pid = base::to_number<pid_t>(fields[1]);
    const auto ticks = base::to_number<std::uint64_t>(fields[2]);
    if (rank && pid && ticks) targets.push_back({*rank, std::string(part.name), *pid, *ticks});
  }
  return targets;
}

bool runs_here(const StackTarget& target) {
  const auto process = base::process_info(target.pid);
  return process && process->start_ticks == target.start_ticks;
}

// `frames` and `stacks` are tables. A stack is [frames, why_not, state, wait_channel], and each of
// `ranks` is [rank, pid, stack].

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

std::vector<std::string> ask_for_stacks(const std::vector<StackTarget>& targets,
                                        const std::filesystem::path& folder) {
  std::map<std::string_view, std::string> by_host;
  for (const StackTarget& target : targets) {
    by_host[target.host] += fmt::format("{} {} {}\n", target.rank, target.pid, target.start_ticks);
  }
  std::string index;
  std::string lines;
  for (const auto& [host, part] : by_host) {
    index += fmt::format("{} {} {}\n", host, lines.size(), part.size());
    lines += part;
  }
  base::make_folder(folder);
  base::replace_file(folder / "targets", lines);
  base::replace_file(folder / "hosts", index);
  return {base::helper_program("assay-stacks"), "--sample", std::filesystem::absolute(folder)};
}

std::vector<StackTarget> own_targets(const std::filesystem::path& folder, const std::string& node) {
  const std::string index = base::read_file(folder / "hosts", std::size_t{64} << 20);
  const base::File file(folder / "targets", O_RDONLY);
  std::vector<HostPart> parts;
  for (const std::string_view line : base::split(index, '\n')) {
    const auto fields = base::words(line);
    if (fields.size() != 3) continue;
    parts.push_back({fields[0], base::to_number<std::uint64_t>(fields[1]).value_or(0),
                     base::to_number<std::size_t>(fields[2]).value_or(0)});
  }
  const std::string host = base::host_name();
  for (const std::string& name : {node, host, std::string(without_domain(host))}) {
    const auto part = std::ranges::find(parts, name, &HostPart::name);
    if (part != parts.end()) return targets_in(file, *part);
  }
  // Under an alias, the node is known by its processes, if they point to one name alone.
  std::vector<StackTarget> found;
  for (const HostPart& part : parts) {
    std::vector<StackTarget> targets = targets_in(file, part);
    if (std::ranges::none_of(targets, runs_here)) continue;
    if (!found.empty()) return {};
    found = std::move(targets);
  }
  return found;
}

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

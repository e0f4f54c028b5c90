#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "base/text.hpp"
#include "experiment/engine/single/view.hpp"
#include "report/strings.hpp"

namespace assay::experiment {
namespace {

constexpr std::size_t most_drawings = 6;
constexpr std::size_t most_tiles = 512;

bool overlap(const base::IdSet& one, const base::IdSet& other) {
  base::IdSet both = one;
  both.add(other);
  return both.size() < one.size() + other.size();
}

// Where the node's shape is unknown, what its ranks were given is all that can be drawn.
placement::NodeShape shape_from_ranks(const NodeClass& nodes, const Likeness& likeness) {
  std::set<base::IdSet> cores;
  std::set<std::string> gpus;
  for (const std::uint32_t number : nodes.kinds) {
    const launch::RankAudit& kind = likeness.kinds[number];
    if (!kind.planned_cpus.empty()) cores.insert(kind.planned_cpus);
    for (const std::string_view gpu : base::split(kind.gpu, ',')) gpus.emplace(gpu);
  }
  gpus.erase("");
  placement::NodeShape shape{.cores = {cores.begin(), cores.end()}};
  for (const std::string& gpu : gpus) shape.gpus.push_back({.entry = gpu});
  return shape;
}

struct Claim {
  bool holds = false;
  bool wrongly = false;
};

template <typename ClaimOf>
report::Tile tile_for(std::string label, const NodeClass& nodes, const Likeness& likeness,
                      const ClaimOf& claim_of) {
  report::Tile tile{std::move(label)};
  base::IdSet holders;
  for (const std::uint32_t number : nodes.kinds) {
    const launch::RankAudit& kind = likeness.kinds[number];
    const Claim claim = claim_of(kind);
    if (!claim.holds) continue;
    holders.add(kind.local);
    tile.marked |= claim.wrongly && kind.finding == launch::Finding::mismatch;
  }
  if (holders.empty()) return tile;
  tile.note = "r" + report::shortened(holders.to_string(), 12);
  tile.style = holders.ranges()[0].first;
  return tile;
}

report::TileMap draw_node(const NodeClass& nodes, const Likeness& likeness) {
  const placement::NodeShape shape =
      nodes.shape != nullptr ? *nodes.shape : shape_from_ranks(nodes, likeness);
  report::TileMap map{.title = short_host_list(nodes.hosts)};
  for (const base::IdSet& cpus : shape.numa_domains) {
    map.groups.push_back({"NUMA domain of " + base::describe_ids("CPU", cpus)});
  }
  map.groups.push_back({shape.numa_domains.empty() ? "" : "In no one NUMA domain"});
  const auto group_of = [&](const base::IdSet& cpus) -> report::TileGroup& {
    const auto is_near = [&](const base::IdSet& domain) { return overlap(domain, cpus); };
    if (std::ranges::count_if(shape.numa_domains, is_near) != 1) return map.groups.back();
    const auto domain = std::ranges::find_if(shape.numa_domains, is_near);
    return map.groups[static_cast<std::size_t>(domain - shape.numa_domains.begin())];
  };
  for (std::size_t place = 0; place < std::min(shape.gpus.size(), most_tiles); ++place) {
    const std::string label = gpu_label(shape.gpus[place].entry, place);
    const auto claim = [&](const launch::RankAudit& kind) {
      const bool holds = kind.observed_gpus.empty()
                             ? kind.gpu == label
                             : std::ranges::count(kind.observed_gpus, label) > 0;
      return Claim{holds, kind.reason.find("GPU") != std::string::npos};
    };
    group_of(shape.gpus[place].near_cpus)
        .wide.push_back(tile_for("GPU " + label, nodes, likeness, claim));
  }
  for (std::size_t place = 0; place < std::min(shape.cores.size(), most_tiles); ++place) {
    const base::IdSet& core = shape.cores[place];
    if (core.empty()) continue;
    const auto claim = [&](const launch::RankAudit& kind) {
      return Claim{!kind.planned_cpus.empty() && overlap(core, kind.observed_cpus),
                   !overlap(core, kind.planned_cpus)};
    };
    const std::string label = nodes.shape != nullptr ? std::to_string(core.ranges()[0].first)
                                                     : report::shortened(core.to_string(), 12);
    group_of(core).small.push_back(tile_for(label, nodes, likeness, claim));
  }
  std::erase_if(map.groups, [](auto& group) { return group.wide.empty() && group.small.empty(); });
  if (shape.cores.size() > most_tiles) {
    map.caption = fmt::format("The first {} of {} cores.", most_tiles, shape.cores.size());
  }
  return map;
}

}  // namespace

std::vector<report::Block> node_drawings(const Likeness& likeness) {
  if (likeness.classes.empty()) return {};
  std::vector<report::Block> blocks{
      report::Heading{"Node layouts"},
      report::Paragraph{"A small tile is a core, named by its first CPU. r3 is local rank 3, and ✗ "
                        "marks a mismatch."}};
  for (std::size_t i = 0; i < std::min(likeness.classes.size(), most_drawings); ++i) {
    blocks.emplace_back(draw_node(likeness.classes[i], likeness));
  }
  if (likeness.classes.size() > most_drawings) {
    blocks.emplace_back(report::Paragraph{
        "Not drawn: " + base::counted(likeness.classes.size() - most_drawings, "more layout") +
        "."});
  }
  return blocks;
}

}  // namespace assay::experiment

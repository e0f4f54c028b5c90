#include "cluster/features.hpp"

#include <algorithm>
#include <map>
#include <vector>

#include <fmt/format.h>
#include <re2/re2.h>

#include "base/decode.hpp"
#include "base/host_list.hpp"
#include "base/text.hpp"
#include "cluster/where.hpp"

namespace assay::cluster {
namespace {

using FeatureMap = std::map<std::string, std::vector<std::string>>;

constexpr std::size_t most_mapped_features = 1'000'000;

// Whatever a person or a spreadsheet puts between cells. A comma in brackets is a host list's.
std::vector<std::string> cells_of(std::string line) {
  static const RE2 blank(R"([\p{Z}\p{Cf};|"'])");
  RE2::GlobalReplace(&line, blank, " ");
  const auto words = base::words(line);
  std::vector<std::string> cells;
  for (std::string_view word : words) {
    while (word.ends_with(',')) word.remove_suffix(1);
    while (word.starts_with(',')) word.remove_prefix(1);
    if (!word.empty()) cells.emplace_back(word);
  }
  if (cells.size() != 1) return cells;
  // With more than two, nothing tells where the hosts end and the features begin.
  static const RE2 two_cells(R"(((?:[^,\[]|\[[^\]]*\])+),([^,]+))");
  std::vector<std::string> two(2);
  return RE2::FullMatch(cells[0], two_cells, two.data(), &two[1]) ? two : cells;
}

FeatureMap read_feature_map(const std::filesystem::path& path) {
  const std::string text = base::read_text_file(path, std::size_t{64} << 20);
  FeatureMap features;
  std::size_t number = 0;
  std::size_t entries = 0;
  for (const std::string_view line : base::split(text, '\n')) {
    ++number;
    const auto fields = cells_of(std::string(line.substr(0, line.find('#'))));
    if (fields.empty()) continue;
    const auto hosts = base::expand_hosts(fields[0]);
    if (fields.size() < 2 || !hosts) {
      throw base::usage_error(
          fmt::format("{}:{}: '{}' is not a host and its feature", path.string(), number,
                      base::trim(line).substr(0, 200)),
          "write each line as a host, a tab or space, and a feature; start any other line with #");
    }
    std::vector<std::string> named;
    for (std::size_t i = 1; i < fields.size(); ++i) {
      for (const auto feature : base::split(fields[i], ',')) {
        if (!feature.empty()) named.emplace_back(feature);
      }
    }
    // A long name counts for the memory that it takes.
    entries += hosts->size() *
               (named.size() + (line.size() - std::min(line.size(), fields[0].size())) / 64);
    if (entries > most_mapped_features) {
      throw base::usage_error(
          fmt::format("{}:{}: the map is over the limit of {} pairs of a host and a feature",
                      path.string(), number, most_mapped_features),
          "check the ranges in its host lists");
    }
    for (const std::string& host : *hosts) base::append(features[base::lower_case(host)], named);
  }
  return features;
}

// A pipe, as in `<(list-switches)`, has its text only once.
FeatureMap feature_map_at(const std::filesystem::path& path) {
  static std::map<std::filesystem::path, FeatureMap> piped;
  if (std::error_code ignored; is_regular_file(path, ignored)) return read_feature_map(path);
  if (!piped.contains(path)) piped.emplace(path, read_feature_map(path));
  return piped.at(path);
}

// `nodes`, with the features of `--feature-map` in place of their own, if a map is in use.
std::vector<Node> with_mapped_features(std::vector<Node> nodes, const Where& where) {
  if (where.feature.empty() || where.feature_map.empty()) return nodes;
  FeatureMap map = feature_map_at(where.feature_map);
  for (Node& node : nodes) {
    const std::string name = base::lower_case(node.name);
    node.features = map[map.contains(name) ? name : base::lower_case(node.address)];
  }
  return nodes;
}

bool is_named(const Node& node, const std::set<std::string>& names) {
  return names.contains(node.name) || names.contains(node.address);
}

bool has_feature(const Node& node, const std::string& feature) {
  return std::ranges::count(node.features, feature) > 0;
}

}  // namespace

void check_feature_pattern(const base::Value& pattern) {
  const RE2 compiled(pattern.text, RE2::Quiet);
  if (!compiled.ok()) {
    throw pattern.wrong("is not a pattern: " + compiled.error(), "write it like 'switchA|switchB'");
  }
}

std::vector<Node> eligible_nodes(std::vector<Node> nodes, const Where& where,
                                 const std::set<std::string>& banned) {
  const std::set<std::string> only(where.hosts.begin(), where.hosts.end());
  const std::set<std::string> excluded(where.exclude.begin(), where.exclude.end());
  const RE2 pattern(where.feature, RE2::Quiet);
  nodes = with_mapped_features(std::move(nodes), where);
  for (Node& node : nodes) {
    std::erase_if(node.features, [&](const auto& one) { return !RE2::FullMatch(one, pattern); });
    if (where.feature.empty()) node.features = {""};
  }
  std::erase_if(nodes, [&](const Node& node) {
    return node.features.empty() || is_named(node, excluded) || is_named(node, banned) ||
           (!only.empty() && !is_named(node, only));
  });
  return nodes;
}

std::vector<std::string> shared_features(const std::vector<Node>& nodes, int count) {
  std::map<std::string, std::pair<int, int>> idle_and_all;
  for (const Node& node : nodes) {
    for (const std::string& feature : std::set(node.features.begin(), node.features.end())) {
      idle_and_all[feature].first += node.idle ? 1 : 0;
      ++idle_and_all[feature].second;
    }
  }
  std::vector<std::string> features;
  for (const auto& [feature, counts] : idle_and_all) {
    if (counts.second >= count) features.push_back(feature);
  }
  std::ranges::stable_sort(features, std::greater{},
                           [&](const std::string& feature) { return idle_and_all[feature]; });
  return features;
}

std::optional<std::vector<Node>> choose_nodes(const std::vector<Node>& nodes, int count,
                                              const std::vector<std::string>& preferred) {
  const std::set<std::string> liked(preferred.begin(), preferred.end());
  std::optional<std::vector<Node>> best;
  long most_liked = -1;
  for (const std::string& feature : shared_features(nodes, count)) {
    const long kept =
        std::min<long>(count, std::ranges::count_if(nodes, [&](const Node& node) {
                         return has_feature(node, feature) && liked.contains(node.name);
                       }));
    if (kept <= most_liked) continue;
    most_liked = kept;
    std::array<long, 2> wanted{count - kept, kept};
    best.emplace();
    for (const Node& node : nodes) {
      if (has_feature(node, feature) && wanted[liked.count(node.name)]-- > 0) best->push_back(node);
    }
  }
  return best;
}

std::vector<std::string> names_of(const std::vector<Node>& nodes) {
  std::vector<std::string> names(nodes.size());
  std::ranges::transform(nodes, names.begin(), &Node::name);
  return names;
}

base::Error too_few_nodes(const std::string& place, const std::vector<Node>& all,
                          const std::vector<Node>& eligible, int count, const Where& where) {
  std::string message = fmt::format(
      "{} needed, but {} has {}",
      base::counted(static_cast<std::size_t>(count), "node") + (count == 1 ? " is" : " are"), place,
      all.size());
  if (eligible.size() < all.size())
    message += fmt::format(", of which {} may be used", eligible.size());
  if (where.feature.empty()) {
    return {base::Exit::failed, message, "lower --nodes or --spare, or exclude fewer nodes"};
  }
  std::set<std::string> known;
  for (const Node& node : with_mapped_features(all, where)) {
    known.insert(node.features.begin(), node.features.end());
  }
  message += ", and too few share a feature that matches '" + where.feature + "'";
  if (!known.empty()) {
    return {base::Exit::failed, message,
            "the pattern must match the whole of one of: " +
                base::join({known.begin(), known.end()}, ", ").substr(0, 300) +
                "; or lower --nodes or --spare"};
  }
  return {
      base::Exit::failed, message,
      where.feature_map.empty()
          ? "these nodes have no features: list them in a --feature-map file"
          : where.feature_map.string() + " names none of these nodes: start each line with a host"};
}

}  // namespace assay::cluster

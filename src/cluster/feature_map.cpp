#include "cluster/feature_map.hpp"

#include <algorithm>
#include <map>

#include <fmt/format.h>
#include <re2/re2.h>

#include "base/decode.hpp"
#include "base/host_list.hpp"
#include "base/text.hpp"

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

}  // namespace

std::vector<Node> with_mapped_features(std::vector<Node> nodes, const Where& where) {
  if (where.feature.empty() || where.feature_map.empty()) return nodes;
  FeatureMap map = feature_map_at(where.feature_map);
  for (Node& node : nodes) {
    const std::string name = base::lower_case(node.name);
    node.features = map[map.contains(name) ? name : base::lower_case(node.address)];
  }
  return nodes;
}

}  // namespace assay::cluster

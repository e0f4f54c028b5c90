#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include <fmt/format.h>

#include "base/host_list.hpp"
#include "base/text.hpp"
#include "experiment/engine/single/view.hpp"
#include "report/strings.hpp"

namespace assay::experiment {
namespace {

using launch::Finding;
using KindList = std::vector<std::uint32_t>;

constexpr std::size_t most_rank_rows = 16;
constexpr std::size_t widest_set = 20;

// Kinds with one finding for one reason, mismatches first. Rare reasons end up together.
std::vector<KindList> kinds_by_reason(const std::vector<launch::RankAudit>& kinds) {
  constexpr std::size_t most_reasons = 7;
  std::set<std::string_view> reasons;
  std::map<std::pair<int, std::string_view>, KindList> groups;
  for (std::uint32_t i = 0; i < kinds.size(); ++i) {
    const launch::RankAudit& kind = kinds[i];
    if (reasons.size() < most_reasons) reasons.insert(kind.reason);
    const int urgency = kind.finding == Finding::mismatch     ? 0
                        : kind.finding == Finding::unverified ? 1
                                                              : 2;
    groups[{urgency, reasons.contains(kind.reason) ? kind.reason : std::string_view()}].push_back(
        i);
  }
  std::vector<KindList> lists;
  for (auto& [reason, list] : groups) {
    std::ranges::stable_sort(list, {}, [&](std::uint32_t i) { return kinds[i].local; });
    lists.push_back(std::move(list));
  }
  return lists;
}

// A row for each kind while there is room. Otherwise some mismatches still get their own.
std::vector<KindList> kinds_by_row(const std::vector<launch::RankAudit>& kinds) {
  const std::vector<KindList> groups = kinds_by_reason(kinds);
  std::vector<KindList> rows;
  for (std::size_t i = 0; i < groups.size(); ++i) {
    const KindList& group = groups[i];
    const std::size_t room = most_rank_rows - rows.size() - (groups.size() - i - 1);
    std::size_t alone = group.size();
    if (alone > room) alone = kinds[group[0]].finding == Finding::mismatch ? room / 2 : 0;
    for (std::size_t k = 0; k < alone; ++k) rows.push_back({group[k]});
    if (alone < group.size())
      rows.emplace_back(group.begin() + static_cast<long>(alone), group.end());
  }
  return rows;
}

std::string short_gpu_list(const std::set<std::string>& labels) {
  base::IdSet numbers;
  const std::string sign = !labels.empty() && labels.begin()->starts_with('#') ? "#" : "";
  for (const std::string& label : labels) {
    const auto number =
        base::to_number<std::uint16_t>(label.substr(label.starts_with(sign) ? sign.size() : 0));
    if (number) numbers.add(*number);
  }
  if (labels.empty()) return "-";
  return report::shortened(numbers.size() == labels.size()
                               ? sign + numbers.to_string()
                               : base::join({labels.begin(), labels.end()}, ","),
                           widest_set);
}

// The local ranks, CPUs, GPUs and audit of a row.
std::vector<std::string> cells_of(const KindList& row, const Likeness& likeness) {
  base::IdSet locals;
  base::IdSet planned;
  base::IdSet observed;
  std::set<std::string> given;
  std::set<std::string> used;
  const launch::RankAudit& first = likeness.kinds[row[0]];
  std::string reason = first.reason;
  for (const std::uint32_t number : row) {
    const launch::RankAudit& kind = likeness.kinds[number];
    if (!kind.observed_cpus.empty() || !kind.gpu.empty()) locals.add(kind.local);
    planned.add(kind.planned_cpus);
    observed.add(kind.observed_cpus);
    for (const std::string_view gpu : base::split(kind.gpu, ',')) given.emplace(gpu);
    used.insert(kind.observed_gpus.begin(), kind.observed_gpus.end());
    if (kind.reason != reason) reason = "various reasons";
  }
  given.erase("");
  const auto text = [](const base::IdSet& ids) {
    return ids.empty() ? "-" : report::shortened(ids.to_string(), widest_set);
  };
  std::string cpus = text(observed);
  if (first.finding == Finding::mismatch && !planned.empty() && planned != observed) {
    cpus += ", not " + text(planned);
  }
  std::string gpus = short_gpu_list(used.empty() ? given : used);
  if (!used.empty() && !std::ranges::includes(given, used) && first.finding == Finding::mismatch) {
    gpus += ", not " + short_gpu_list(given);
  }
  std::string audit(launch::finding_names.at(static_cast<std::size_t>(first.finding)));
  if (!reason.empty()) audit += ": " + report::shortened(reason, 60);
  return {text(locals), cpus, gpus, audit};
}

}  // namespace

std::string short_rank_set(const std::vector<int>& ranks) {
  const base::IdSet set(ranks);
  std::string text = set.to_string();
  if (text.size() <= widest_set) return text;
  const int step = ranks[1] - ranks[0];
  if (std::ranges::adjacent_find(ranks, [&](int a, int b) { return b - a != step; }) ==
      ranks.end()) {
    return fmt::format("{},{},…,{}", ranks[0], ranks[1], ranks.back());
  }
  const std::size_t cut = std::min(text.rfind(',', widest_set - 8), text.find(',', widest_set - 8));
  return fmt::format("{},… ({})", text.substr(0, cut), ranks.size());
}

std::string short_host_list(const std::vector<std::string>& hosts) {
  std::string list = base::compress_hosts(hosts);
  if (hosts.size() == 1 || list.size() <= widest_set) return report::shortened(list, widest_set);
  return base::counted(hosts.size(), "node");
}

report::Table rank_table(const SingleRun& run, const Likeness& likeness) {
  const std::vector<KindList> rows = kinds_by_row(likeness.kinds);
  std::vector<std::size_t> row_of_kind(likeness.kinds.size());
  for (std::size_t row = 0; row < rows.size(); ++row) {
    for (const std::uint32_t kind : rows[row]) row_of_kind[kind] = row;
  }
  std::vector<std::vector<int>> ranks(rows.size());
  for (std::size_t rank = 0; rank < likeness.kind_of_rank.size(); ++rank) {
    ranks[row_of_kind[likeness.kind_of_rank[rank]]].push_back(static_cast<int>(rank));
  }
  std::vector<std::vector<std::string>> hosts(rows.size());
  for (const NodeClass& nodes : likeness.classes) {
    std::set<std::size_t> its_rows;
    for (const std::uint32_t kind : nodes.kinds) its_rows.insert(row_of_kind[kind]);
    for (const std::size_t row : its_rows) base::append(hosts[row], nodes.hosts);
  }

  const bool ran = !likeness.kind_of_rank.empty();
  const bool has_gpus =
      std::ranges::any_of(likeness.kinds, [](auto& kind) { return !kind.gpu.empty(); });
  const bool one_stands_for_all =
      !ran && run.plan.layouts.size() == 1 && likeness.classes.size() <= 1;
  const auto shown = [&](const std::vector<std::string>& cells) {
    const std::array wanted{ran, true, true, true, has_gpus, ran};
    std::vector<std::string> kept;
    for (std::size_t i = 0; i < wanted.size(); ++i) {
      if (wanted.at(i)) kept.push_back(cells[i]);
    }
    return kept;
  };
  report::Table table;
  for (const std::string& name : shown({"ranks", "nodes", "local", "CPUs", "GPU", "audit"})) {
    table.columns.push_back({name});
  }
  for (std::size_t row = 0; row < rows.size(); ++row) {
    std::ranges::sort(hosts[row], {}, [](const std::string& host) {
      return std::pair(host.size(), std::string_view(host));
    });
    std::vector<std::string> cells{short_rank_set(ranks[row]), one_stands_for_all ? "each"
                                                               : hosts[row].empty()
                                                                   ? "-"
                                                                   : short_host_list(hosts[row])};
    base::append(cells, cells_of(rows[row], likeness));
    table.rows.push_back(shown(cells));
  }
  return table;
}

}  // namespace assay::experiment

#include "cluster/slurm_gres.hpp"

#include <cstdint>
#include <vector>

#include "base/id_set.hpp"
#include "base/text.hpp"

namespace assay::cluster {
namespace {

// Splits at the commas outside parentheses. Nothing if the list was cut off inside a pair.
std::optional<std::vector<std::string_view>> gres_entries(std::string_view list) {
  std::vector<std::string_view> entries;
  int depth = 0;
  std::size_t start = 0;
  for (std::size_t at = 0; at < list.size(); ++at) {
    if (list[at] == '(') ++depth;
    if (list[at] == ')') --depth;
    if (list[at] != ',' || depth > 0) continue;
    entries.push_back(list.substr(start, at - start));
    start = at + 1;
  }
  if (depth != 0) return std::nullopt;
  entries.push_back(list.substr(start));
  return entries;
}

// gpu[:TYPE][:COUNT][(DETAIL)]
std::optional<int> gpus_in_entry(std::string_view entry) {
  std::string_view detail;
  if (const std::size_t open = entry.rfind('('); entry.ends_with(')')) {
    detail = entry.substr(open + 1, entry.size() - open - 2);
    entry = entry.substr(0, open);
  }
  const auto fields = base::split(entry, ':');
  const std::optional<int> count = base::to_number<std::uint16_t>(fields.back());
  if (detail.starts_with("CNT:")) return base::to_number<std::uint16_t>(detail.substr(4));
  if (!detail.starts_with("IDX:") || detail == "IDX:N/A" || detail == "IDX:") return count;
  const auto indices = base::IdSet::parse(detail.substr(4));
  if (!indices) return std::nullopt;
  const auto listed = static_cast<int>(indices->size());
  // A lone number may be a type, as in `gpu:2080(IDX:0)`. After a type it is the count.
  if (fields.size() > 2 && count != listed) return std::nullopt;
  return listed;
}

}  // namespace

std::optional<int> gpus_in_gres(std::string_view list) {
  const auto entries = gres_entries(list);
  if (!entries) return std::nullopt;
  int total = 0;
  for (const std::string_view entry : *entries) {
    if (entry.substr(0, entry.find_first_of(":(")) != "gpu") continue;
    const auto count = gpus_in_entry(entry);
    if (!count) return std::nullopt;
    total += *count;
  }
  return total;
}

}  // namespace assay::cluster

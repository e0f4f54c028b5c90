#include "base/id_set.hpp"

#include <algorithm>
#include <limits>

#include "base/error.hpp"
#include "base/text.hpp"

namespace assay::base {
namespace {

std::optional<int> parse_id(std::string_view text) {
  if (text.starts_with('-') || (text.size() > 1 && text[0] == '0')) return std::nullopt;
  const auto id = to_number<int>(text);
  return id == std::numeric_limits<int>::max() ? std::nullopt : id;
}

}  // namespace

IdSet::IdSet(const std::vector<int>& ids) {
  for (const int id : ids) add(id);
}

std::optional<IdSet> IdSet::parse(std::string_view text) {
  if (text.starts_with('[') && text.ends_with(']')) text = text.substr(1, text.size() - 2);
  IdSet set;
  if (text.empty()) return set;
  for (const std::string_view field : split(text, ',')) {
    const std::size_t dash = field.find('-');
    const auto first = parse_id(field.substr(0, dash));
    const auto last = dash == std::string_view::npos ? first : parse_id(field.substr(dash + 1));
    if (!first || !last || *last < *first) return std::nullopt;
    if (!set.empty() && *first <= set.ranges_.back().second) return std::nullopt;
    set.add(*first, *last);
  }
  return set;
}

void IdSet::add(int first, int last) {
  const auto begin = std::ranges::lower_bound(ranges_, first - 1, {}, &Range::second);
  auto end = begin;
  for (; end != ranges_.end() && end->first - 1 <= last; ++end) {
    first = std::min(first, end->first);
    last = std::max(last, end->second);
  }
  ranges_.insert(ranges_.erase(begin, end), {first, last});
}

void IdSet::add(const IdSet& other) {
  if (&other == this) return;
  for (const auto& [first, last] : other.ranges_) add(first, last);
}

bool IdSet::contains(int id) const {
  const auto range = std::ranges::lower_bound(ranges_, id, {}, &Range::second);
  return range != ranges_.end() && range->first <= id;
}

std::size_t IdSet::size() const {
  std::size_t count = 0;
  for (const auto& [first, last] : ranges_) count += static_cast<std::size_t>(last - first) + 1;
  return count;
}

std::vector<int> IdSet::ids() const {
  constexpr std::size_t most_listed = std::size_t{1} << 23;
  if (size() > most_listed) {
    throw usage_error("the set " + to_string().substr(0, 80) + " is over the limit of " +
                          std::to_string(most_listed) + " ids",
                      "check where it comes from: no job has so many ranks, nodes or CPUs");
  }
  std::vector<int> all;
  for (const auto& [first, last] : ranges_) {
    for (int id = first; id <= last; ++id) all.push_back(id);
  }
  return all;
}

std::string IdSet::to_string() const {
  std::string text;
  for (const auto& [first, last] : ranges_) {
    if (!text.empty()) text += ',';
    text += std::to_string(first);
    if (last > first) text += "-" + std::to_string(last);
  }
  return text;
}

std::string describe_ids(std::string_view noun, const IdSet& ids) {
  constexpr std::size_t longest = 120;
  std::string text = ids.to_string();
  if (text.size() > longest) {
    text =
        text.substr(0, text.rfind(',', longest)) + ",… (" + std::to_string(ids.size()) + " in all)";
  }
  return std::string(noun) + (ids.size() == 1 ? " " : "s ") + text;
}

}  // namespace assay::base

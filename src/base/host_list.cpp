#include "base/host_list.hpp"

#include <algorithm>
#include <cstdint>

#include "base/text.hpp"

namespace assay::base {
namespace {

constexpr std::string_view decimal_digits = "0123456789";
constexpr std::size_t longest_host_name = 255;
constexpr std::size_t longest_host_number = 18;

std::string zero_padded(std::uint64_t number, std::size_t width) {
  const std::string digits = std::to_string(number);
  return std::string(width - std::min(width, digits.size()), '0') + digits;
}

struct BracketGroup {
  struct Range {
    std::uint64_t first = 0;
    std::uint64_t last = 0;
    std::size_t width = 0;
  };
  std::vector<Range> ranges;
  std::size_t count = 0;
};

std::optional<BracketGroup> bracket_group(std::string_view ranges, std::size_t most) {
  BracketGroup group;
  for (const std::string_view range : split(ranges, ',')) {
    const auto ends = split(range, '-');
    const auto first = to_number<std::uint64_t>(ends.front());
    const auto last = to_number<std::uint64_t>(ends.back());
    if (ends.size() > 2 || !first || !last || *last < *first) return std::nullopt;
    if (std::max(ends.front().size(), ends.back().size()) > longest_host_number)
      return std::nullopt;
    if (*last - *first >= most - group.count) return std::nullopt;
    group.ranges.push_back({*first, *last, ends[0].size()});
    group.count += *last - *first + 1;
  }
  return group;
}

// Slurm allows several bracket groups in a name, as in rack[1-2]n[1-4]. Their product is held to
// `most` before the first name is made.
bool expand_name(std::string_view pattern, const std::string& prefix, std::size_t most,
                 std::vector<std::string>& hosts) {
  const std::size_t open = pattern.find('[');
  const std::string name = prefix + std::string(pattern.substr(0, open));
  const auto is_odd = [](unsigned char letter) { return letter <= ' ' || letter == ']'; };
  if (name.size() > longest_host_name || std::ranges::any_of(name, is_odd)) return false;
  if (open == std::string_view::npos) {
    hosts.push_back(name);
    return !name.empty() && hosts.size() <= most_hosts;
  }
  const std::size_t close = pattern.find(']', open);
  if (close == std::string_view::npos) return false;
  const auto group = bracket_group(pattern.substr(open + 1, close - open - 1), most);
  if (!group) return false;
  const std::string_view rest = pattern.substr(close + 1);
  for (const auto& [first, last, width] : group->ranges) {
    for (std::uint64_t n = first; n <= last; ++n) {
      if (!expand_name(rest, name + zero_padded(n, width), most / group->count, hosts))
        return false;
    }
  }
  return true;
}

struct NumberedName {
  std::string_view prefix;
  std::string_view digits;  // empty if the name does not end in a number

  explicit NumberedName(std::string_view name) : prefix(name) {
    const std::size_t start = name.find_last_not_of(decimal_digits) + 1;
    if (name.size() - start > longest_host_number - 1) return;
    prefix = name.substr(0, start);
    digits = name.substr(start);
  }
};

}  // namespace

std::optional<std::vector<std::string>> expand_hosts(std::string_view list) {
  std::vector<std::string> hosts;
  list = trim(list);
  if (list.empty()) return hosts;
  bool in_brackets = false;
  for (std::size_t start = 0, i = 0; i <= list.size(); ++i) {
    if (i < list.size() && (list[i] == '[' || list[i] == ']')) in_brackets = list[i] == '[';
    if (i < list.size() && (list[i] != ',' || in_brackets)) continue;
    if (!expand_name(trim(list.substr(start, i - start)), "", most_hosts - hosts.size(), hosts))
      return std::nullopt;
    start = i + 1;
  }
  return hosts;
}

std::string compress_hosts(const std::vector<std::string>& hosts) {
  std::vector<std::string> groups;
  for (std::size_t i = 0; i < hosts.size();) {
    const NumberedName first(hosts[i]);
    const std::size_t begin = i;
    const auto digits_at = [&](std::size_t at) {
      if (at == hosts.size()) return std::string_view();
      const NumberedName name(hosts[at]);
      return name.prefix == first.prefix ? name.digits : std::string_view();
    };
    std::vector<std::string> ranges;
    // Readers differ on how far a group's padding reaches, so a group has numbers of one style.
    const auto style = [](std::string_view digits) { return digits[0] == '0' ? digits.size() : 0; };
    const auto fits = [&](std::string_view digits) {
      const std::size_t width = style(first.digits);
      return !digits.empty() && (width > 0 ? digits.size() == width : style(digits) == 0);
    };
    while (!first.digits.empty() && fits(digits_at(i))) {
      const std::string_view low = digits_at(i++);
      std::uint64_t last = *to_number<std::uint64_t>(low);
      for (; fits(digits_at(i)) && digits_at(i) == zero_padded(last + 1, low.size()); ++i) ++last;
      const std::string high = zero_padded(last, low.size());
      ranges.push_back(high == low ? high : std::string(low) + "-" + high);
    }
    if (i - begin > 1) {
      groups.push_back(std::string(first.prefix) + "[" + join(ranges, ",") + "]");
    } else {
      groups.push_back(hosts[begin]);
      i = begin + 1;
    }
  }
  return join(groups, ",");
}

}  // namespace assay::base

#include <algorithm>
#include <limits>

#include <fmt/format.h>

#include "base/hash.hpp"
#include "base/host_list.hpp"
#include "base/text.hpp"
#include "proctable/limits.hpp"
#include "proctable/parts.hpp"

namespace assay::proctable {
namespace {

constexpr std::string_view compact_schema = "assay.proctable/1";
constexpr std::string_view check_label = " check=";

std::string check_of(std::string_view body) { return base::sha256(body).substr(0, 8); }

// The text up to the next `separator`, which is dropped with it.
std::string_view take_until(std::string_view& text, char separator) {
  const std::string_view item = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(text.size(), item.size() + 1));
  return item;
}

// Counts without expanding, since a few bytes can claim any number of names.
std::int64_t count_hosts(std::string_view list) {
  std::int64_t count = 0;
  while (!list.empty() && count <= most_nodes) {
    const std::size_t stop = list.find_first_of(",[");
    if (stop == std::string_view::npos || list[stop] == ',') {
      take_until(list, ',');
      ++count;
      continue;
    }
    list.remove_prefix(stop + 1);
    for (std::string_view ranges = take_until(list, ']'); !ranges.empty() && count <= most_nodes;) {
      const std::string_view range = take_until(ranges, ',');
      const auto first = base::to_number<std::uint64_t>(range.substr(0, range.find('-')));
      const auto last = base::to_number<std::uint64_t>(range.substr(range.find('-') + 1));
      if (!first || !last) throw Fault(excerpt(range) + " is not a range");
      count += static_cast<std::int64_t>(std::min<std::uint64_t>(*last - *first, most_nodes)) + 1;
    }
    if (take_until(list, ',').find('[') != std::string_view::npos)
      throw Fault("a name has two bracket groups");
  }
  return count;
}

void add_distinct(Names& names, std::string_view escaped) {
  const std::string name = percent_unescaped(escaped);
  const auto next = std::ssize(names.all());
  if (names.number_of(name) != next) throw Fault(excerpt(name) + " is listed twice");
}

std::vector<std::string> parse_hosts(std::string_view list, int nodes) {
  if (count_hosts(list) != nodes)
    throw Fault(fmt::format("they are not one for each of the map's {} nodes", nodes));
  const auto expanded = base::expand_hosts(list);
  if (!expanded || std::ssize(*expanded) != nodes)
    throw Fault(excerpt(list) + " is not a host list");
  Names names(Names::Kind::host);
  for (const std::string& name : *expanded) add_distinct(names, name);
  return names.all();
}

std::vector<std::string> parse_executables(std::string_view list) {
  if (!list.empty() && !list.ends_with(';')) throw Fault("the last name lacks its ';'");
  Names names(Names::Kind::executable);
  while (!list.empty()) add_distinct(names, take_until(list, ';'));
  return names.all();
}

TaskMap parse_map(std::string_view text) {
  TaskMap map = TaskMap::parse(text);
  int seen = 0;
  for (const TaskMap::Block& block : map.blocks()) {
    if (block.first_node > seen)
      throw Fault(fmt::format("node {} is used before node {}", block.first_node, seen));
    seen = std::max(seen, block.first_node + block.nodes);
  }
  return map;
}

// Whether the segments' headers alone prove every value valid, as they do for most tables.
bool is_plainly_valid(const Table::Parts& parts) {
  int most_on_node = 0;
  for (int node = 0; node < parts.map.nodes(); ++node)
    most_on_node = std::max(most_on_node, parts.map.ranks_on(node));
  const Numbers::Bounds programs = parts.programs.bounds();
  const Numbers::Bounds shifts = parts.local_shifts.bounds();
  const Numbers::Bounds firsts = parts.first_pids.bounds();
  const Numbers::Bounds steps = parts.pid_steps.bounds();
  return programs.least >= 0 && programs.most < std::ssize(parts.executables) &&
         shifts.least >= 0 && shifts.most + most_on_node <= most_ranks && firsts.least >= 1 &&
         steps.least >= 0 &&
         firsts.most + steps.most * most_on_node <= std::numeric_limits<int>::max();
}

// One pass that stores nothing, after which no look-up can fail.
void check_values(const Table::Parts& parts) {
  Numbers::Reader programs(parts.programs);
  Numbers::Reader shifts(parts.local_shifts);
  Numbers::Reader steps(parts.pid_steps);
  const int last_program = static_cast<int>(parts.executables.size()) - 1;
  for (int node = 0; node < parts.map.nodes(); ++node) {
    std::int64_t pid = parts.first_pids.at(node);
    for (int index = 0; index < parts.map.ranks_on(node); ++index) {
      if (index > 0) pid += steps.next();
      within("a pid", pid, 1, std::numeric_limits<int>::max());
      within("a local id", index + shifts.next(), 0, most_ranks - 1);
      within("an executable's number", programs.next(), 0, last_program);
    }
  }
}

}  // namespace

std::string percent_escaped(std::string_view name) {
  std::string text;
  for (const char letter : name) {
    const bool plain = (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') ||
                       (letter >= '-' && letter <= '9') || letter == '_' || letter == '+';
    if (plain) {
      text += letter;
    } else {
      text += fmt::format("%{:02X}", static_cast<unsigned char>(letter));
    }
  }
  return text;
}

std::string percent_unescaped(std::string_view text) {
  std::string name;
  for (std::size_t at = 0; (at = text.find('%')) != std::string_view::npos;) {
    const std::string_view hex = text.substr(at + 1, 2);
    unsigned char byte = 0;
    if (std::from_chars(hex.data(), hex.data() + hex.size(), byte, 16).ptr - hex.data() != 2)
      throw Fault(excerpt(text.substr(at)) + " is not a %XX escape");
    name += text.substr(0, at);
    name += static_cast<char>(byte);
    text.remove_prefix(at + 3);
  }
  return name += text;
}

std::string to_compact(const Table& table) {
  const Table::Parts& parts = table.parts();
  std::vector<std::string> hosts(parts.hosts.size());
  std::ranges::transform(parts.hosts, hosts.begin(), percent_escaped);
  std::string executables;
  for (const std::string& name : parts.executables) executables += percent_escaped(name) + ";";
  const std::string body = fmt::format(
      "{} map={} hosts={} executables={} programs={} locals={} pids={} steps={}", compact_schema,
      parts.map.to_string(), base::compress_hosts(hosts), executables, parts.programs.to_string(),
      parts.local_shifts.to_string(), parts.first_pids.to_string(), parts.pid_steps.to_string());
  return fmt::format("{}{}{}", body, check_label, check_of(body));
}

Table from_compact(std::string_view text) {
  text = base::trim(text);
  const std::size_t check = text.rfind(check_label);
  std::string_view rest = text.substr(0, check);
  if (const std::string_view schema = take_until(rest, ' '); schema != compact_schema) {
    throw Fault(fmt::format("its format is {}, not {}", excerpt(schema), compact_schema),
                "read it with the Assay that wrote it");
  }
  if (check == std::string_view::npos ||
      text.substr(check + check_label.size()) != check_of(text.substr(0, check))) {
    throw Fault("it is cut short or changed: its checksum is missing or does not match");
  }
  const auto field = [&](const std::string& label, const auto& parse) {
    const std::string_view item = take_until(rest, ' ');
    if (!item.starts_with(label + "="))
      throw Fault(fmt::format("{} stands where {}= should", excerpt(item), label));
    try {
      return parse(item.substr(label.size() + 1));
    } catch (const Fault& fault) {
      throw Fault(label + ": " + fault.what());
    }
  };
  const auto numbers = [&](const std::string& label, int count) {
    return field(label, [&](std::string_view list) { return Numbers::parse(list, count); });
  };
  auto parts = std::make_shared<Table::Parts>();
  parts->map = field("map", parse_map);
  const int ranks = parts->map.ranks();
  const int nodes = parts->map.nodes();
  parts->hosts = field("hosts", [&](std::string_view list) { return parse_hosts(list, nodes); });
  parts->executables = field("executables", parse_executables);
  parts->programs = numbers("programs", ranks);
  parts->local_shifts = numbers("locals", ranks);
  parts->first_pids = numbers("pids", nodes);
  parts->pid_steps = numbers("steps", ranks - nodes);
  if (!rest.empty()) throw Fault(excerpt(rest) + " follows the last field");
  parts->node_starts = node_starts_of(parts->map);
  if (!is_plainly_valid(*parts)) check_values(*parts);
  return Table(std::move(parts));
}

}  // namespace assay::proctable

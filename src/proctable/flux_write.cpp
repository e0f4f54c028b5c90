#include <algorithm>

#include <fmt/format.h>

#include "base/error.hpp"
#include "base/text.hpp"
#include "proctable/json.hpp"
#include "proctable/limits.hpp"
#include "proctable/parts.hpp"

namespace assay::proctable {
namespace {

// Which runs a list may use. Leaving one kind out keeps a list from looking like Flux's fault.
enum class Runs : std::uint8_t { any, ascending, repeating };

std::string flux_integers(const std::vector<int>& values, Runs runs = Runs::any) {
  struct Entry {
    std::int64_t delta;
    int span;
    int repeat;
  };
  std::vector<Entry> entries;
  std::int64_t last = 0;
  for (std::size_t i = 0; i < values.size();) {
    Entry entry{values[i] - last, 0, 0};
    last = values[i++];
    const auto follows = [&](int step) { return i < values.size() && values[i] == last + step; };
    for (; runs != Runs::repeating && follows(1); ++entry.span) last = values[i++];
    for (; runs != Runs::ascending && entry.span <= 0 && follows(0); --entry.span) ++i;
    if (!entries.empty() && entries.back().delta == entry.delta &&
        entries.back().span == entry.span) {
      ++entries.back().repeat;
    } else {
      entries.push_back(entry);
    }
  }
  std::string text;
  for (const auto& [delta, span, repeat] : entries) {
    if (span == 0 && repeat < 3) {
      for (int i = 0; i <= repeat; ++i) text += fmt::format(",{}", delta);
    } else {
      text += repeat == 0 ? fmt::format(",[{},{}]", delta, span)
                          : fmt::format(",[{},{},{}]", delta, span, repeat);
    }
  }
  return "[" + text.erase(0, 1) + "]";
}

// Leading zeros stay in the prefix, as does a number too long for Flux's int. -1 is no suffix.
std::pair<std::string_view, int> split_suffix(std::string_view name) {
  std::size_t start = name.find_last_not_of("0123456789") + 1;
  while (start + 1 < name.size() && name[start] == '0') ++start;
  if (start == name.size() || name.size() - start > 9) return {name, -1};
  return {name.substr(0, start), *base::to_number<int>(name.substr(start))};
}

std::string flux_names(const std::vector<Process>& rows, std::string_view Process::* name) {
  std::vector<std::string> entries;
  for (auto row = rows.begin(); row != rows.end();) {
    const std::string_view prefix = split_suffix((*row).*name).first;
    const auto text = json_string(prefix);
    if (!text) {
      throw base::usage_error(excerpt((*row).*name) + " is not UTF-8, which Flux's form needs",
                              "use --format compact or tsv");
    }
    std::vector<int> suffixes;
    for (; row != rows.end(); ++row) {
      const auto [start, suffix] = split_suffix((*row).*name);
      if (start != prefix) break;
      suffixes.push_back(suffix);
    }
    entries.push_back(fmt::format("[{},{}]", *text, flux_integers(suffixes)));
  }
  return "[" + base::join(entries, ",") + "]";
}

}  // namespace

std::string to_flux(const Table& table) {
  const Table::Parts& parts = table.parts();
  std::vector<Process> rows(static_cast<std::size_t>(table.size()));
  table.for_each([&](const Process& process) {
    const auto [node, index] = parts.map.place_of(process.rank);
    const int slot = parts.node_starts[static_cast<std::size_t>(node)] + index;
    rows[static_cast<std::size_t>(slot)] = process;
  });
  std::vector<int> brokers;
  bool local_ids_are_places = true;
  auto first = rows.begin();
  for (int node = 0; node < parts.map.nodes(); ++node) {
    const int count = parts.map.ranks_on(node);
    std::ranges::sort(first, first + count, {},
                      [](const Process& row) { return std::pair(row.local_id, row.rank); });
    for (int i = 0; i < count; ++i, ++first) local_ids_are_places &= first->local_id == i;
    brokers.insert(brokers.end(), static_cast<std::size_t>(count), node);
  }
  const auto column = [&](int Process::* field, Runs runs) {
    std::vector<int> values(rows.size());
    std::ranges::transform(rows, values.begin(), field);
    return flux_integers(values, runs);
  };
  return fmt::format(
      R"({{"hosts":{},"executables":{},"ids":{},"pids":{},"ranks":{}{}}})",
      flux_names(rows, &Process::host), flux_names(rows, &Process::executable),
      column(&Process::rank, Runs::any), column(&Process::pid, Runs::ascending),
      flux_integers(brokers, Runs::repeating),
      local_ids_are_places ? "" : R"(,"local_ids":)" + column(&Process::local_id, Runs::any));
}

}  // namespace assay::proctable

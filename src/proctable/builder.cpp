#include <algorithm>
#include <limits>

#include <fmt/format.h>

#include "proctable/limits.hpp"
#include "proctable/parts.hpp"

namespace assay::proctable {
namespace {

// Numbers `numbers` anew in the order of first use, so that equal tables have equal parts.
std::vector<std::string> renumber(std::vector<int>& numbers, const std::vector<std::string>& old) {
  std::vector<std::string> names;
  std::vector<int> fresh(old.size(), -1);
  for (int& number : numbers) {
    const auto at = static_cast<std::size_t>(number);
    if (fresh[at] < 0) {
      fresh[at] = static_cast<int>(names.size());
      names.push_back(old[at]);
    }
    number = fresh[at];
  }
  return names;
}

}  // namespace

int Names::number_of(std::string_view name) {
  if (!names_.empty() && names_[last_] == name) return static_cast<int>(last_);
  auto entry = numbers_.lower_bound(name);
  if (entry == numbers_.end() || entry->first != name) {
    const bool host = kind_ == Kind::host;
    const std::string_view noun = host ? "host" : "executable";
    const std::size_t longest = host ? longest_host : longest_executable;
    if (host && name.empty()) throw Fault("a host has no name");
    if (name.size() > longest || (host && percent_escaped(name).size() > longest))
      throw Fault(fmt::format("the {} {} is over {} bytes long", noun, excerpt(name), longest));
    if (name.find('\0') != std::string_view::npos)
      throw Fault(fmt::format("the {} {} has a NUL byte", noun, excerpt(name)));
    bytes_ += name.size();
    if (names_.size() == most_nodes || bytes_ > most_name_bytes) {
      throw Fault(fmt::format("the {}s pass the limit of {} names or {} MiB", noun, most_nodes,
                              most_name_bytes >> 20U));
    }
    entry = numbers_.emplace_hint(entry, name, static_cast<int>(names_.size()));
    names_.emplace_back(name);
  }
  last_ = static_cast<std::size_t>(entry->second);
  return entry->second;
}

void Builder::add(const Process& process) {
  within("the number of ranks", std::ssize(rows_) + 1, 1, most_ranks);
  rows_.push_back({within("a rank", process.rank, 0, most_ranks - 1),
                   hosts_.number_of(process.host),
                   within("a local id", process.local_id, 0, most_ranks - 1),
                   within("a pid", process.pid, 1, std::numeric_limits<int>::max()),
                   executables_.number_of(process.executable)});
}

void Builder::sort_by_rank() {
  if (!std::ranges::is_sorted(rows_, {}, &Row::rank)) std::ranges::sort(rows_, {}, &Row::rank);
  int expected = 0;
  for (const Row& row : rows_) {
    if (row.rank < expected) throw Fault(fmt::format("rank {} is listed twice", row.rank));
    if (row.rank > expected) {
      throw Fault(fmt::format("rank {} is missing", expected),
                  "give the whole table: a filtered listing cannot be read back");
    }
    ++expected;
  }
}

Table Builder::finish() {
  sort_by_rank();
  auto parts = std::make_shared<Table::Parts>();
  std::vector<int> column(rows_.size());
  std::ranges::transform(rows_, column.begin(), &Row::executable);
  parts->executables = renumber(column, executables_.all());
  parts->programs = Numbers(column);
  std::ranges::transform(rows_, column.begin(), &Row::host);
  parts->hosts = renumber(column, hosts_.all());
  parts->map = TaskMap::of(column);
  parts->node_starts = node_starts_of(parts->map);

  const std::size_t nodes = parts->hosts.size();
  std::vector<int> shifts(rows_.size());
  std::vector<int> steps(rows_.size() - nodes);
  std::vector<int> first_pids(nodes);
  std::vector<int> last_pids(nodes);
  std::vector<int> seen(nodes);
  for (const Row& row : rows_) {
    const auto node = static_cast<std::size_t>(column[static_cast<std::size_t>(row.rank)]);
    const int index = seen[node]++;
    const int slot = parts->node_starts[node] + index;
    shifts[static_cast<std::size_t>(slot)] = row.local_id - index;
    if (index == 0) {
      first_pids[node] = row.pid;
    } else {
      steps[static_cast<std::size_t>(slot) - node - 1] = row.pid - last_pids[node];
    }
    last_pids[node] = row.pid;
  }
  parts->local_shifts = Numbers(shifts);
  parts->first_pids = Numbers(first_pids);
  parts->pid_steps = Numbers(steps);
  return Table(std::move(parts));
}

}  // namespace assay::proctable

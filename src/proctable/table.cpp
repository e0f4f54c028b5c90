#include "proctable/table.hpp"

#include <fmt/format.h>

#include "base/error.hpp"
#include "proctable/limits.hpp"
#include "proctable/parts.hpp"

namespace assay::proctable {

std::vector<int> node_starts_of(const TaskMap& map) {
  std::vector<int> starts;
  for (int node = 0, start = 0; node < map.nodes(); start += map.ranks_on(node++))
    starts.push_back(start);
  return starts;
}

Table Table::of(const std::vector<Process>& processes) {
  try {
    Builder builder;
    for (const Process& process : processes) builder.add(process);
    return builder.finish();
  } catch (const Fault& fault) {
    throw base::Error(base::Exit::failed,
                      std::string("cannot make a process table: ") + fault.what(),
                      "check that every rank has started, and only once");
  }
}

int Table::size() const { return parts_->map.ranks(); }

const std::vector<std::string>& Table::hosts() const { return parts_->hosts; }

Process Table::at(int rank) const {
  if (rank < 0 || rank >= size()) {
    throw base::usage_error(fmt::format("there is no rank {} among {}", rank, size()),
                            "ranks count from 0; assay ps lists them");
  }
  const Parts& parts = *parts_;
  const auto [node, index] = parts.map.place_of(rank);
  const int start = parts.node_starts[static_cast<std::size_t>(node)];
  const int first_step = start - node;
  const auto pid = parts.first_pids.at(node) + parts.pid_steps.sum(first_step, first_step + index);
  return {rank, parts.hosts[static_cast<std::size_t>(node)],
          static_cast<int>(index + parts.local_shifts.at(start + index)), static_cast<pid_t>(pid),
          parts.executables[static_cast<std::size_t>(parts.programs.at(rank))]};
}

void Table::for_each(const std::function<void(const Process&)>& visit) const {
  const Parts& parts = *parts_;
  std::vector<Numbers::Reader> shifts;
  shifts.reserve(parts.hosts.size());
  for (const int start : parts.node_starts) shifts.emplace_back(parts.local_shifts, start);
  std::vector<int> seen(parts.hosts.size());
  int rank = 0;
  parts.for_each([&](std::size_t node, pid_t pid, std::size_t program) {
    visit({rank++, parts.hosts[node], static_cast<int>(seen[node]++ + shifts[node].next()), pid,
           parts.executables[program]});
  });
}

}  // namespace assay::proctable

#include "node/rank/relay.hpp"

#include <algorithm>

#include "base/process_list.hpp"

namespace assay::rank {

void relay_signal(const std::string& mark, int signal) {
  const auto marked = base::marked_processes(mark);
  for (const base::ProcessInfo& process : marked) {
    const auto parent = std::ranges::find(marked, process.parent, &base::ProcessInfo::pid);
    const bool is_ours = process.name == "assay-rank" || process.name == "assay-node";
    if (!is_ours && parent != marked.end() && parent->name == "assay-rank")
      base::send_signal(process, signal);
  }
}

}  // namespace assay::rank

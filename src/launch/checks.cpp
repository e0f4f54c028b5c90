#include <map>

#include <fmt/format.h>

#include "base/text.hpp"
#include "launch/launch.hpp"

namespace assay::launch {

bool check_world(const Program& program, const Outcome& outcome, const std::string& name) {
  bool loaded = false;
  for (const RankOutcome& rank : outcome.ranks) {
    if (!rank.loaded_mpi) continue;
    loaded = true;
    if (outcome.ranks.size() == 1 || (program.mpi && program.mpi->family == rank.loaded_mpi))
      continue;
    throw base::usage_error(fmt::format("{}: the program loaded {}, but its ranks were started {}, "
                                        "so they form no common world",
                                        name, rank::name_of(*rank.loaded_mpi),
                                        program.mpi ? "for " + program.mpi->version : "for no MPI"),
                            fmt::format("pass --mpi {}", rank::name_of(*rank.loaded_mpi)));
  }
  return loaded;
}

void check_hosts(const Outcome& outcome, const std::vector<placement::NodeShape>& nodes) {
  std::map<std::string, std::size_t> room;
  for (const placement::NodeShape& node : nodes)
    room[node.host] += (outcome.ranks.size() + nodes.size() - 1) / nodes.size();
  for (std::size_t rank = 0; rank < outcome.ranks.size(); ++rank) {
    const RankOutcome& result = outcome.ranks[rank];
    if (!result.started || room[outcome.host_of(result)]-- > 0) continue;
    throw base::Error(base::Exit::failed,
                      fmt::format("rank {} ran on {}, which was not planned for it", rank,
                                  outcome.host_of(result)),
                      "remove any --launcher-arg that changes where ranks go");
  }
}

}  // namespace assay::launch

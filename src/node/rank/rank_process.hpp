#pragma once

#include <sys/types.h>

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// What `assay-rank --find` sees of the ranks on one node, and how it says so.
namespace assay::rank {

struct RankProcess {
  int rank = 0;
  int local = 0;
  pid_t pid = 0;
  std::uint64_t ticks = 0;  ///< its start time; see base::ProcessInfo
  std::string host;
  std::string executable;
  bool ended = false;

  std::string node;                ///< the name under which the node was asked
  std::string launch;              ///< tells the launches inside one job apart
  int size = 0;                    ///< of that launch
  bool starts_ranks = false;       ///< a daemon or wrapper, with another launch's ranks below it
  bool of_another_broker = false;  ///< several of Flux's may share a host
};

/// The start records in one node's file.
std::vector<RankProcess> started_ranks(const std::filesystem::path& file);

/// The line with which a node answers even if it has no ranks.
std::string node_line(const std::string& node, const std::string& host);
std::string process_line(const RankProcess& seen);

struct RankProcesses {
  std::map<std::string, std::string> hosts;  ///< by node, of those that answered
  std::vector<RankProcess> ranks;
};

/// From the joint stdout of all nodes. Torn lines, and other programs', are left out.
RankProcesses parse_rank_processes(std::string_view output);

}  // namespace assay::rank

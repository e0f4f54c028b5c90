#pragma once

#include <array>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "proctable/formats.hpp"
#include "proctable/numbers.hpp"
#include "proctable/table.hpp"
#include "proctable/task_map.hpp"

namespace assay::proctable {

/// The fields of the compact form. Nodes are numbered in the order of their lowest ranks, and
/// "by node" means node 0's ranks in order, then node 1's.
struct Table::Parts {
  TaskMap map;
  std::vector<std::string> hosts;
  std::vector<std::string> executables;
  Numbers programs;      ///< by rank: an index into `executables`
  Numbers local_shifts;  ///< by node: the local id less the rank's index on its node
  Numbers first_pids;    ///< one a node
  Numbers pid_steps;     ///< by node, without each node's first rank

  std::vector<int> node_starts;  ///< where each node begins in a list that is by node

  /// Calls `visit(node, pid, program)` for each rank in turn.
  template <typename Visit>
  void for_each(const Visit& visit) const {
    struct Progress {
      Numbers::Reader steps;
      pid_t pid;
      bool started;
    };
    std::vector<Progress> nodes;
    nodes.reserve(hosts.size());
    Numbers::Reader firsts(first_pids);
    for (const int start : node_starts) {
      const int first_step = start - static_cast<int>(nodes.size());
      nodes.push_back(
          {Numbers::Reader(pid_steps, first_step), static_cast<pid_t>(firsts.next()), false});
    }
    Numbers::Reader program(programs);
    map.for_each([&](int number) {
      Progress& node = nodes[static_cast<std::size_t>(number)];
      if (node.started) node.pid = static_cast<pid_t>(node.pid + node.steps.next());
      node.started = true;
      visit(static_cast<std::size_t>(number), node.pid, static_cast<std::size_t>(program.next()));
    });
  }
};

std::vector<int> node_starts_of(const TaskMap& map);

/// Numbers distinct names from 0, within the limits.
class Names {
 public:
  enum class Kind : std::uint8_t { host, executable };
  explicit Names(Kind kind) : kind_(kind) {}

  int number_of(std::string_view name);
  bool contains(std::string_view name) const { return numbers_.contains(name); }
  const std::vector<std::string>& all() const { return names_; }

 private:
  Kind kind_;
  std::map<std::string, int, std::less<>> numbers_;
  std::vector<std::string> names_;
  std::size_t bytes_ = 0;
  std::size_t last_ = 0;
};

/// Collects ranks in any order, at 20 bytes each. Throws a Fault.
class Builder {
 public:
  void add(const Process& process);
  bool has_executable(std::string_view name) const { return executables_.contains(name); }
  Table finish();

 private:
  struct Row {
    int rank, host, local_id, pid, executable;
  };
  void sort_by_rank();

  std::vector<Row> rows_;
  Names hosts_{Names::Kind::host};
  Names executables_{Names::Kind::executable};
};

/// With `%XX` for each byte but letters, digits and `._/+-`.
std::string percent_escaped(std::string_view name);
std::string percent_unescaped(std::string_view text);

/// The readers of single formats. Each throws a Fault.
Table from_compact(std::string_view text);
Table from_tsv(std::string_view text);
Table from_json(std::string_view text);
Table from_flux(std::string_view text);

inline constexpr std::string_view ps_schema = "assay.ps/1";
inline constexpr std::array<std::string_view, 5> column_names{"rank", "host", "local_id", "pid",
                                                              "executable"};

/// A name as one printable cell that a spreadsheet leaves alone.
std::string cell_of(std::string_view name);
std::string to_flux(const Table& table);

}  // namespace assay::proctable

#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace assay::workflow {

struct Rpcs {
  std::int64_t count = 0;
  std::int64_t microseconds = 0;
};

struct UserRow {
  std::string name;
  std::uint32_t uid = 0;
  Rpcs rpcs;
};

/// One output of sdiag, as text or JSON.
struct Snapshot {
  std::string name;  ///< for messages
  std::optional<double> time;
  std::string since_text;
  std::optional<double> since;
  std::map<std::string, Rpcs> by_type;
  std::vector<UserRow> by_user;
  std::optional<std::int64_t> server_threads;
  std::optional<std::int64_t> agent_queue;
};

inline constexpr std::size_t largest_sdiag = std::size_t{16} << 20;

Snapshot parse_sdiag(std::string_view text, const std::string& name);

/// `user` is a name or a uid. A missing row is an error, which explains a full table.
const UserRow& row_of(const Snapshot& snapshot, const std::string& user);

/// What a controller served between two snapshots.
struct RpcDelta {
  Rpcs user;
  Rpcs root;
  Rpcs all;
  Rpcs life_cycle;  ///< of the types that nodes send for each job, whoever's job it was
  std::map<std::string, Rpcs> by_type;
  bool spans_midnight = false;
};

/// A reset or a restart between the two is an error. The daily roll, `roll_time` seconds after
/// midnight UTC, is neither.
RpcDelta rpcs_between(const Snapshot& before, const Snapshot& after, const std::string& user,
                      double roll_time = 0);

}  // namespace assay::workflow

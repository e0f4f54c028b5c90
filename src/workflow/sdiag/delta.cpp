#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "base/error.hpp"
#include "base/text.hpp"
#include "workflow/sdiag/sdiag.hpp"

namespace assay::workflow {
namespace {

constexpr std::size_t user_table_rows = 200;

const UserRow* row_with_uid(const Snapshot& snapshot, std::uint32_t uid) {
  const auto found = std::ranges::find(snapshot.by_user, uid, &UserRow::uid);
  return found == snapshot.by_user.end() ? nullptr : &*found;
}

base::Error missing_user_row(const Snapshot& snapshot, const std::string& user) {
  if (snapshot.by_user.empty()) {
    return base::usage_error(snapshot.name + " has no table of RPCs by user",
                             "give the whole output of sdiag, from Slurm 22.05 or later");
  }
  const std::string cause = snapshot.name + " has no row for the user " + user;
  if (snapshot.by_user.size() >= user_table_rows) {
    return base::usage_error(
        cause + ": the table is full, for Slurm counts only the first 200 users that it sees",
        "have an administrator run `sdiag --reset`, then at once run `squeue` as " + user);
  }
  return base::usage_error(cause,
                           "check the name or give the uid; a user has a row only after "
                           "one call, such as `squeue`, before the first snapshot");
}

base::Error counters_cleared(const Snapshot& before, const Snapshot& after,
                             const std::string& sign) {
  return base::usage_error(
      fmt::format("the controller was reset or restarted between {} and {}: {}", before.name,
                  after.name, sign),
      "the RPCs between them are lost: measure again, and check that both are of one cluster");
}

// Counts have 32 bits and times 64, so a count that fell while its time grew has wrapped.
std::optional<Rpcs> rpc_growth(const Rpcs& before, const Rpcs& after) {
  constexpr std::int64_t wrap = std::int64_t{1} << 32;
  Rpcs grown{after.count - before.count, after.microseconds - before.microseconds};
  if (grown.count < -wrap / 2 && grown.microseconds > 0) grown.count += wrap;
  if (grown.count < 0 || grown.microseconds < 0) return std::nullopt;
  return grown;
}

// The controller notices midnight in a loop that a busy moment can hold up.
bool is_daily_roll(const Snapshot& before, const Snapshot& after, double roll_time) {
  if (!before.since || !after.since || *after.since < before.time.value_or(*before.since)) {
    return false;
  }
  const double late = std::fmod(*after.since - roll_time + 86400, 86400);
  return late <= 60 && *before.since < *after.since - late;
}

// A controller that has just started says 1970, until that loop's first turn.
bool is_first_stamp(const Snapshot& before, const Snapshot& after) {
  return before.since == 0 && before.time && after.since &&
         std::abs(*after.since - *before.time) <= 5;
}

void add_rpcs(Rpcs& sum, const Rpcs& more) {
  sum.count += more.count;
  sum.microseconds += more.microseconds;
}

// Whether nodes send this type of message, as root, for each job.
bool is_life_cycle(std::string_view type) {
  return type == "REQUEST_COMPLETE_PROLOG" || type == "REQUEST_STEP_COMPLETE" ||
         type == "REQUEST_COMPLETE_BATCH_SCRIPT" || type == "MESSAGE_EPILOG_COMPLETE";
}

// Returns whether the daily roll lies between the two.
bool check_same_counters(const Snapshot& before, const Snapshot& after, double roll_time) {
  if (before.time && after.time && *after.time < *before.time) {
    throw base::usage_error(after.name + " was taken before " + before.name,
                            "give the earlier one first");
  }
  const bool moved = before.since && after.since ? *before.since != *after.since
                                                 : before.since_text != after.since_text;
  const bool rolled = moved && !is_first_stamp(before, after);
  // Slurm's own roll is at midnight UTC, whatever a campaign says.
  if (rolled && !is_daily_roll(before, after, 0) && !is_daily_roll(before, after, roll_time)) {
    throw counters_cleared(before, after,
                           fmt::format("'Data since' went from {} to {}, which is no daily roll",
                                       before.since_text, after.since_text));
  }
  for (const UserRow& row : before.by_user) {
    const UserRow* later = row_with_uid(after, row.uid);
    if (later == nullptr || !rpc_growth(row.rpcs, later->rpcs)) {
      throw counters_cleared(before, after, "the counters of " + row.name + " fell or are gone");
    }
  }
  for (const auto& [type, rpcs] : before.by_type) {
    const auto later = after.by_type.find(type);
    if (later == after.by_type.end() || !rpc_growth(rpcs, later->second)) {
      throw counters_cleared(before, after, "the counters of " + type + " fell or are gone");
    }
  }
  return rolled;
}

}  // namespace

const UserRow& row_of(const Snapshot& snapshot, const std::string& user) {
  const auto named = std::ranges::count(snapshot.by_user, user, &UserRow::name);
  if (named > 1) {
    throw base::usage_error(fmt::format("{} has {} users named {}", snapshot.name, named, user),
                            "give the uid instead");
  }
  if (named == 1) return *std::ranges::find(snapshot.by_user, user, &UserRow::name);
  const auto uid = user == "root" ? 0U : base::to_number<std::uint32_t>(user);
  if (const UserRow* row = uid ? row_with_uid(snapshot, *uid) : nullptr) return *row;
  throw missing_user_row(snapshot, user);
}

RpcDelta rpcs_between(const Snapshot& before, const Snapshot& after, const std::string& user,
                      double roll_time) {
  const std::uint32_t own = row_of(before, user).uid;
  RpcDelta delta;
  delta.spans_midnight = check_same_counters(before, after, roll_time);
  const auto growth_of = [&](std::uint32_t uid) {
    const UserRow* first = row_with_uid(before, uid);
    const UserRow* last = row_with_uid(after, uid);
    return rpc_growth(first ? first->rpcs : Rpcs{}, last ? last->rpcs : Rpcs{}).value();
  };
  delta.user = growth_of(own);
  // Where the table has room, no row means no call.
  if (after.by_user.size() >= user_table_rows) row_of(after, "0");
  delta.root = growth_of(0);
  for (const auto& [type, rpcs] : after.by_type) {
    const auto first = before.by_type.find(type);
    const Rpcs grown = first == before.by_type.end() ? rpcs : *rpc_growth(first->second, rpcs);
    if (grown.count == 0 && grown.microseconds == 0) continue;
    delta.by_type[type] = grown;
    add_rpcs(delta.all, grown);
    if (is_life_cycle(type)) add_rpcs(delta.life_cycle, grown);
  }
  return delta;
}

}  // namespace assay::workflow

#include <algorithm>
#include <set>

#include <fmt/format.h>
#include <nlohmann/json.hpp>
#include <re2/re2.h>

#include "base/error.hpp"
#include "base/json.hpp"
#include "base/nesting.hpp"
#include "base/text.hpp"
#include "report/strings.hpp"
#include "workflow/sdiag/sdiag.hpp"

namespace assay::workflow {
namespace {

constexpr std::size_t most_sdiag_rows = 10'000;
// Beyond these, the sums of a table could overflow.
constexpr std::int64_t most_rpc_microseconds = 900'000'000'000'000;
constexpr std::int64_t most_in_32_bits = 0xffff'ffff;

base::Error bad_sdiag(const std::string& place, const std::string& cause) {
  return base::usage_error(place + ": " + cause,
                           "give the whole, unedited output of one call of sdiag");
}

struct SdiagRow {
  std::string name;
  std::int64_t id = 0;
  Rpcs rpcs;
};

void add_sdiag_row(Snapshot& snapshot, bool of_user, const SdiagRow& row,
                   const std::string& place) {
  if (std::min({row.id, row.rpcs.count, row.rpcs.microseconds}) < 0 ||
      std::max(row.id, row.rpcs.count) > most_in_32_bits ||
      row.rpcs.microseconds > most_rpc_microseconds) {
    throw bad_sdiag(place, "the row of " + row.name + " has a number out of range");
  }
  if (snapshot.by_user.size() + snapshot.by_type.size() >= most_sdiag_rows) {
    throw bad_sdiag(place, "the tables are over the limit of 10,000 rows");
  }
  const auto uid = static_cast<std::uint32_t>(row.id);
  if (of_user ? std::ranges::count(snapshot.by_user, uid, &UserRow::uid) > 0
              : !snapshot.by_type.emplace(row.name, row.rpcs).second) {
    throw bad_sdiag(place, row.name + " has a second row");
  }
  if (of_user) snapshot.by_user.push_back({row.name, uid, row.rpcs});
}

// Lines outside the two tables come and go between releases, so unknown ones are passed over.
class SdiagText {
 public:
  explicit SdiagText(Snapshot& snapshot) : snapshot_(snapshot) {}

  void take(std::string_view line, std::size_t number, bool is_whole) {
    place_ = fmt::format("{}:{}", snapshot_.name, number);
    if (line.empty() || take_heading(line)) return;
    if (section_ != Section::other) return take_row(line, is_whole);
    if (line.starts_with("sdiag output at")) snapshot_.time = epoch_in(line);
    const auto counter = [line](std::string_view label, std::optional<std::int64_t>& value) {
      if (!line.starts_with(label)) return;
      value = base::to_number<std::int64_t>(base::trim(line.substr(label.size())));
    };
    counter("Server thread count:", snapshot_.server_threads);
    counter("Agent queue size:", snapshot_.agent_queue);
  }

 private:
  enum class Section : std::uint8_t { other, types, users };

  static std::optional<double> epoch_in(std::string_view line) {
    static const re2::RE2 epoch(R"(\((\d{1,12})\)$)");
    double seconds = 0;
    if (!re2::RE2::PartialMatch(std::string(line), epoch, &seconds)) return std::nullopt;
    return seconds;
  }

  bool take_heading(std::string_view line) {
    if (line.starts_with("Data since")) {
      if (!snapshot_.since_text.empty()) throw bad_sdiag(place_, "a second output starts here");
      snapshot_.since_text = base::trim(line.substr(10));
      snapshot_.since = epoch_in(line);
    } else if (line == "Remote Procedure Call statistics by message type") {
      section_ = Section::types;
    } else if (line == "Remote Procedure Call statistics by user") {
      section_ = Section::users;
    } else if (line.starts_with("Pending RPC") || line.starts_with("*****")) {
      section_ = Section::other;
    } else {
      return false;
    }
    return true;
  }

  void take_row(std::string_view line, bool is_whole) {
    // A long name touches its bracket. With RPC queues on, further counters follow.
    static const re2::RE2 shape(
        R"((.*?)\s*\(\s*(\d+)\)\s*count:(\d+)\s+ave_time:(\d+)\s+total_time:(\d+)(?:\s.*)?)",
        re2::RE2::Latin1);
    SdiagRow row;
    std::int64_t mean = 0;
    if (!re2::RE2::FullMatch(std::string(line), shape, &row.name, &row.id, &row.rpcs.count, &mean,
                             &row.rpcs.microseconds)) {
      throw bad_sdiag(place_, "'" + report::shortened(line, 60) + "' is not a row of RPCs");
    }
    if (!is_whole && row.rpcs.count > 0 && row.rpcs.microseconds / row.rpcs.count != mean) {
      throw bad_sdiag(place_, "the last row was cut short");
    }
    add_sdiag_row(snapshot_, section_ == Section::users, row, place_);
  }

  Snapshot& snapshot_;
  Section section_ = Section::other;
  std::string place_;
};

// From 23.11, some numbers are objects with `set` and `number`.
std::optional<std::int64_t> sdiag_number(const nlohmann::json& object, const char* key) {
  if (!object.contains(key)) return std::nullopt;
  const nlohmann::json& value = object.at(key);
  if (value.is_number_integer()) return value.get<std::int64_t>();
  if (!value.is_object() || !value.value("set", false)) return std::nullopt;
  return sdiag_number(value, "number");
}

void read_sdiag_json(std::string_view text, Snapshot& snapshot) {
  const nlohmann::json root = base::parse_json(base::require_shallow(text, snapshot.name));
  const nlohmann::json& all = root.at("statistics");
  snapshot.time = sdiag_number(all, "req_time");
  if (const auto since = sdiag_number(all, "req_time_start")) {
    snapshot.since = since;
    snapshot.since_text = fmt::format("({})", *since);
  }
  snapshot.server_threads = sdiag_number(all, "server_thread_count");
  snapshot.agent_queue = sdiag_number(all, "agent_queue_size");
  for (const bool of_user : {false, true}) {
    const char* const table = of_user ? "rpcs_by_user" : "rpcs_by_message_type";
    for (const nlohmann::json& row : all.value(table, nlohmann::json::array())) {
      const auto number = [&row](const char* key) { return sdiag_number(row, key).value_or(-1); };
      add_sdiag_row(snapshot, of_user,
                    {row.at(of_user ? "user" : "message_type").get<std::string>(),
                     number(of_user ? "user_id" : "type_id"),
                     {number("count"), number("total_time")}},
                    snapshot.name + ": " + table);
    }
  }
}

}  // namespace

Snapshot parse_sdiag(std::string_view text, const std::string& name) {
  Snapshot snapshot;
  snapshot.name = name;
  if (base::trim(text).starts_with('{')) {
    try {
      read_sdiag_json(text, snapshot);
    } catch (const nlohmann::json::exception& error) {
      throw bad_sdiag(name, "this is not sdiag's JSON: " + report::shortened(error.what(), 200));
    }
  } else {
    SdiagText reader(snapshot);
    const auto lines = base::split(text, '\n');
    for (std::size_t at = 0; at < lines.size(); ++at) {
      reader.take(base::trim(lines[at]), at + 1, at + 1 < lines.size());
    }
  }
  if (snapshot.since_text.empty()) {
    throw bad_sdiag(name, "it has no 'Data since', so it is not the output of sdiag");
  }
  return snapshot;
}

}  // namespace assay::workflow

#include "workflow/store/record.hpp"

#include <type_traits>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "base/json.hpp"
#include "base/nesting.hpp"
#include "base/settings.hpp"
#include "base/text.hpp"
#include "report/json.hpp"

namespace assay::workflow {
namespace {

using RecordJson = nlohmann::ordered_json;

constexpr const char* record_schema = "assay.workflow-run/1";
constexpr std::array<std::string_view, 4> reach_words{"campaign", "replicate", "venue", "backend"};

// Each of these lists an object's members once, for `RecordWriter` and `RecordReader` alike.
template <typename Io>
void record_members(Io& io, Instants& times) {
  io("before", times.before);
  io("t0", times.t0);
  io("submitted", times.submitted);
  io("job_start", times.job_start);
  io("stop", times.stop);
  io("job_end", times.job_end);
  io("drained", times.drained);
  io("after", times.after);
  io("closed", times.closed);
}

template <typename Io>
void record_members(Io& io, Endpoint& endpoint) {
  io("process", endpoint.process);
  io("expected", endpoint.expected);
  io("allowed", endpoint.allowed);
  io("after", endpoint.after);
  io("key_column", endpoint.trace.key_column);
  io("time_zone", endpoint.trace.time_zone);
}

template <typename Io>
void record_members(Io& io, IdentityItem& item) {
  io("reach", item.reach);
  io("label", item.label);
  io("value", item.value);
}

template <typename Io>
void record_members(Io& io, RunRecord& record) {
  io("campaign", record.campaign);
  io("venue", record.venue);
  io("replicate", record.replicate);
  io("backend", record.backend);
  io("manager", record.manager);
  io("declared", record.declared);
  io("version", record.version);
  io("by_hand", record.by_hand);
  io("position", record.position);
  io("user", record.user);
  io("observer", record.observer);
  io("job", record.job);
  io("times", record.times);
  io("settle_seconds", record.settle_seconds);
  io("sample_seconds", record.sample_seconds);
  io("roll_seconds", record.roll_seconds);
  io("observer_calls", record.observer_calls);
  io("state", record.state);
  io("exit_code", record.exit_code);
  io("validator_status", record.validator_status);
  io("censored", record.censored);
  io("failure", record.failure);
  io("endpoint", record.endpoint);
  io("trace_sha256", record.trace_sha256);
  io("identity", record.identity);
  io("tuning", record.tuning);
}

const auto& words_for(Backend /*any*/) { return backend_names; }
const auto& words_for(Manager /*any*/) { return manager_names; }
const auto& words_for(Reach /*any*/) { return reach_words; }

template <typename T>
constexpr bool is_plain_member = std::is_arithmetic_v<T> || std::is_same_v<T, std::string> ||
                                 std::is_same_v<T, std::map<std::string, std::string>>;

struct RecordWriter {
  RecordJson object = RecordJson::object();

  template <typename T>
  static RecordJson json_of(T& value) {
    if constexpr (is_plain_member<T>) {
      return value;
    } else if constexpr (std::is_enum_v<T>) {
      return words_for(value).at(static_cast<std::size_t>(value));
    } else if constexpr (requires { value.has_value(); }) {
      return value ? json_of(*value) : RecordJson();
    } else if constexpr (requires { value.emplace_back(); }) {
      RecordJson array = RecordJson::array();
      for (auto& item : value) array.push_back(json_of(item));
      return array;
    } else {
      RecordWriter inner;
      record_members(inner, value);
      return inner.object;
    }
  }

  template <typename T>
  void operator()(const char* key, T& value) {
    object[key] = json_of(value);
  }
};

base::Error damaged_record(const std::string& place, const std::string& cause) {
  return base::usage_error(place + " " + cause,
                           "restore the record from a copy, or replace the run");
}

struct RecordReader {
  const RecordJson& object;
  std::string place;

  template <typename T>
  static void read(const RecordJson& json, const std::string& where, T& value) {
    if constexpr (is_plain_member<T>) {
      try {
        value = json.get<T>();
      } catch (const nlohmann::json::exception&) {
        throw damaged_record(where, "has the wrong type");
      }
      if (std::is_integral_v<T> && RecordJson(value) != json) {
        throw damaged_record(where, "is not a whole number in range");
      }
    } else if constexpr (std::is_enum_v<T>) {
      base::Value word{.origin = where};
      read(json, where, word.text);
      value = word.choice<T>(words_for(value));
    } else if constexpr (requires { value.has_value(); }) {
      if (!json.is_null()) read(json, where, value.emplace());
    } else if constexpr (requires { value.emplace_back(); }) {
      if (!json.is_array()) throw damaged_record(where, "is not a list");
      for (const RecordJson& item : json) read(item, where, value.emplace_back());
    } else {
      RecordReader inner{json, where + "."};
      record_members(inner, value);
    }
  }

  template <typename T>
  void operator()(const char* key, T& value) const {
    if (object.contains(key)) {
      read(object.at(key), place + key, value);
    } else if constexpr (!requires { value.has_value(); }) {
      throw damaged_record(place + key, "is missing");
    }
  }
};

}  // namespace

std::string record_text(const RunRecord& record) {
  RunRecord copy = record;
  RecordWriter writer{{{"schema", record_schema}}};
  record_members(writer, copy);
  return report::json_text(writer.object);
}

RunRecord parse_record(std::string_view text, const std::string& name) {
  const RecordJson json = base::try_parse_json<RecordJson>(base::require_shallow(text, name));
  if (!json.is_object()) throw damaged_record(name, "is not a JSON object");
  const RecordReader reader{json, name + ": "};
  std::string schema;
  reader("schema", schema);
  if (schema != record_schema) {
    throw base::usage_error(
        fmt::format("{} is {}, not {}", name, base::printable(schema), record_schema),
        "read it with the version of Assay that wrote it");
  }
  RunRecord record;
  record_members(reader, record);
  if (record.replicate < 1) throw damaged_record(name + ": replicate", "is below 1");
  return record;
}

}  // namespace assay::workflow

#include "proctable/json.hpp"

#include <limits>
#include <set>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "proctable/limits.hpp"
#include "proctable/parts.hpp"

namespace assay::proctable {
namespace {

class Scanner {
 public:
  using Kind = JsonEvent::Kind;
  explicit Scanner(const std::function<bool(const JsonEvent&)>& visit) : visit_(visit) {}

  bool null() { return emit(Kind::other); }
  bool boolean(bool /*value*/) { return emit(Kind::other); }
  bool number_float(double /*value*/, const std::string& /*text*/) { return emit(Kind::other); }
  bool binary(nlohmann::json::binary_t& /*value*/) { return emit(Kind::other); }
  bool number_integer(std::int64_t value) { return emit(Kind::integer, value); }
  bool number_unsigned(std::uint64_t value) {
    if (value > std::numeric_limits<std::int64_t>::max()) return emit(Kind::other);
    return emit(Kind::integer, static_cast<std::int64_t>(value));
  }
  bool string(std::string& text) { return emit(Kind::text, 0, text); }
  bool start_object(std::size_t /*size*/) { return open(Kind::object); }
  bool start_array(std::size_t /*size*/) { return open(Kind::list); }
  bool end_object() { return close(); }
  bool end_array() { return close(); }

  bool key(std::string& text) {
    if (depth_ > 0) return emit(Kind::key, 0, text);
    member_ = text;
    if (!members_.insert(text).second) throw Fault(excerpt(text) + " is given twice");
    within("the number of members", std::ssize(members_), 1, 256);
    return true;
  }

  static bool parse_error(std::size_t position, const std::string& /*token*/,
                          const nlohmann::json::exception& /*error*/) {
    throw Fault(fmt::format("its JSON is cut short or malformed at byte {}", position));
  }

 private:
  bool emit(Kind kind, std::int64_t integer = 0, std::string_view text = {}) {
    return depth_ < 0 || visit_({kind, member_, depth_, integer, text});
  }
  bool open(Kind kind) {
    if (depth_ < 0 && kind != Kind::object) throw Fault("it is not a JSON object");
    const bool go_on = emit(kind);
    within("the depth of its JSON", ++depth_, 0, 16);
    return go_on;
  }
  bool close() {
    --depth_;
    return emit(Kind::end);
  }

  const std::function<bool(const JsonEvent&)>& visit_;
  std::set<std::string> members_;
  std::string member_;
  int depth_ = -1;
};

// One element of `processes`.
class JsonRow {
 public:
  void take(const JsonEvent& event) {
    if (event.kind == JsonEvent::Kind::key) {
      key_ = event.text;
      return;
    }
    if (key_ == "rank") set(rank_, event);
    if (key_ == "local_id") set(local_id_, event);
    if (key_ == "pid") set(pid_, event);
    if (key_ == "host") set(host_, event);
    if (key_ == "executable") set(executable_, event);
    if (key_ == "host_bytes") set(host_bytes_, event);
    if (key_ == "executable_bytes") set(executable_bytes_, event);
  }

  void add_to(Builder& builder) {
    if (!rank_ || !host_ || !local_id_ || !pid_ || !executable_)
      throw Fault("it lacks one of rank, host, local_id, pid and executable");
    if (host_bytes_) host_ = percent_unescaped(*host_bytes_);
    if (executable_bytes_) executable_ = percent_unescaped(*executable_bytes_);
    builder.add({*rank_, *host_, *local_id_, *pid_, *executable_});
  }

 private:
  void set(std::optional<int>& field, const JsonEvent& event) {
    if (field || event.kind != JsonEvent::Kind::integer)
      throw Fault(key_ + " is not one whole number");
    field = within(key_, event.integer, 0, std::numeric_limits<int>::max());
  }
  void set(std::optional<std::string>& field, const JsonEvent& event) {
    if (field || event.kind != JsonEvent::Kind::text) throw Fault(key_ + " is not one string");
    field = event.text;
  }

  std::string key_;
  std::optional<int> rank_, local_id_, pid_;
  std::optional<std::string> host_, executable_, host_bytes_, executable_bytes_;
};

}  // namespace

void scan_json(std::string_view text, const std::function<bool(const JsonEvent&)>& visit) {
  // The parser would take a NUL for the end of the text.
  if (text.find('\0') != std::string_view::npos) throw Fault("it has a NUL byte");
  Scanner scanner(visit);
  nlohmann::json::sax_parse(text.begin(), text.end(), &scanner);
}

std::optional<std::string> json_string(std::string_view text) {
  try {
    return nlohmann::json(text).dump(-1, ' ', /*ensure_ascii=*/true);
  } catch (const nlohmann::json::type_error&) {
    return std::nullopt;
  }
}

Table from_json(std::string_view text) {
  using Kind = JsonEvent::Kind;
  Builder builder;
  auto row = std::make_unique<JsonRow>();
  int index = 0;
  bool listed = false;
  scan_json(text, [&](const JsonEvent& event) {
    if (event.member == "schema" && event.text != ps_schema)
      throw Fault(fmt::format("its schema is {}, not {}", excerpt(event.text), ps_schema));
    if (event.member != "processes") return true;
    if (event.depth == 0 && event.kind != Kind::list && event.kind != Kind::end)
      throw Fault("processes is not a list");
    listed = true;
    try {
      if (event.depth == 2) row->take(event);
      if (event.depth != 1 || event.kind == Kind::object) return true;
      row->add_to(builder);
    } catch (const Fault& fault) {
      throw Fault(fmt::format("processes[{}]: {}", index, fault.what()));
    }
    row = std::make_unique<JsonRow>();
    ++index;
    return true;
  });
  if (!listed) throw Fault("it has no list of processes");
  return builder.finish();
}

}  // namespace assay::proctable

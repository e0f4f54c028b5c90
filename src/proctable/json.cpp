#include <limits>

#include <fmt/format.h>

#include "proctable/json_scan.hpp"
#include "proctable/limits.hpp"
#include "proctable/parts.hpp"

namespace assay::proctable {
namespace {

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

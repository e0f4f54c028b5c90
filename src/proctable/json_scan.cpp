#include "proctable/json_scan.hpp"

#include <limits>
#include <set>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "proctable/limits.hpp"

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

}  // namespace assay::proctable

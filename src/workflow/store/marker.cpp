#include "workflow/store/marker.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "base/json.hpp"
#include "base/text.hpp"
#include "workflow/store/folder.hpp"

namespace assay::workflow::store {
namespace {

constexpr const char* marker_schema = "assay.workflow-marker/1";

base::Error damaged(const std::filesystem::path& path, const std::string& cause) {
  return {base::Exit::failed, path.string() + " is damaged: " + base::printable(cause),
          "restore it from a copy, or abort the run"};
}

template <typename T>
T member_of(const Marker& marker, const std::string& key, const char* kind) {
  const auto found = marker.members.find(key);
  const T* value = found == marker.members.end() ? nullptr : std::get_if<T>(&found->second);
  if (value == nullptr) throw damaged(marker.path, fmt::format("it has no {} '{}'", kind, key));
  return *value;
}

bool is_whole(double value) { return std::abs(value) < 2e9 && value == std::floor(value); }

}  // namespace

double epoch_now() {
  return std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count();
}

double Marker::number(const std::string& key) const {
  return member_of<double>(*this, key, "number");
}

int Marker::whole(const std::string& key) const {
  if (!is_whole(number(key))) throw damaged(path, "'" + key + "' is not a whole number");
  return static_cast<int>(number(key));
}

std::string Marker::text(const std::string& key) const {
  return member_of<std::string>(*this, key, "text");
}

std::vector<std::string> Marker::list(const std::string& key) const {
  return member_of<std::vector<std::string>>(*this, key, "list");
}

bool write_marker(const std::filesystem::path& path, Members members) {
  members.emplace("time", epoch_now());
  nlohmann::ordered_json object{{"schema", marker_schema}};
  for (const auto& [key, member] : members) {
    nlohmann::ordered_json& json = object[key];
    std::visit([&](const auto& value) { json = value; }, member);
    if (json.is_number() && is_whole(json.get<double>())) json = json.get<int>();
  }
  return publish(path, object.dump(2, ' ', false, nlohmann::json::error_handler_t::replace) + "\n");
}

std::optional<Marker> read_marker(const std::filesystem::path& path, uid_t owner,
                                  uid_t distrusted) {
  const auto file = open_owned(path, owner, distrusted);
  if (!file) return std::nullopt;
  const auto object = base::try_parse_json(read_whole(*file, 1 << 20, path));
  if (!object.is_object()) throw damaged(path, "it is not a JSON object");
  Marker marker{.path = path};
  for (const auto& [key, value] : object.items()) {
    if (value.is_number()) {
      marker.members[key] = value.get<double>();
    } else if (value.is_string()) {
      marker.members[key] = value.get<std::string>();
    } else if (value.is_array() && std::ranges::all_of(value, &nlohmann::json::is_string)) {
      marker.members[key] = value.get<std::vector<std::string>>();
    }
  }
  if (marker.text("schema") != marker_schema) {
    throw damaged(path, fmt::format("it is not {}", marker_schema));
  }
  return marker;
}

}  // namespace assay::workflow::store

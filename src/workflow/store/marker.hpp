#pragma once

#include <sys/types.h>

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace assay::workflow::store {

/// Seconds since 1970, by this host's clock.
double epoch_now();

/// A small file that is written once and says that something happened: a flat JSON object, as
/// `assay.workflow-marker/1`. A member that is missing or of another type is an error.
struct Marker {
  using Member = std::variant<double, std::string, std::vector<std::string>>;
  std::map<std::string, Member> members;
  std::filesystem::path path;  ///< whence it was read

  bool has(const std::string& key) const { return members.contains(key); }
  double number(const std::string& key) const;
  int whole(const std::string& key) const;
  std::string text(const std::string& key) const;
  std::vector<std::string> list(const std::string& key) const;
  double time() const { return number("time"); }
};

using Members = std::map<std::string, Marker::Member>;

/// Adds the `time`, unless there is one. False if the marker was there already.
bool write_marker(const std::filesystem::path& path, Members members);

/// Nothing if it is absent. It is opened as by `open_owned`, and may have 1 MiB.
std::optional<Marker> read_marker(const std::filesystem::path& path, uid_t owner, uid_t distrusted);

}  // namespace assay::workflow::store

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <unordered_map>

namespace assay::workflow {

/// A usage error unless `zone` is empty or in this machine's zone database.
void check_time_zone(const std::string& zone);

/// Turns what a zone's clocks showed into instants.
class LocalTime {
 public:
  /// `zone` is an IANA name, or empty for this machine's.
  explicit LocalTime(std::string zone) : zone_(std::move(zone)) {}

  /// Seconds east of UTC when the clocks showed `shown`, which is counted as if it were UTC.
  /// Absent if they showed it twice or never. It sets TZ for a moment, so no other thread may
  /// read the environment meanwhile.
  std::optional<std::int64_t> offset_at(std::int64_t shown);

  std::string description() const { return zone_.empty() ? "this machine's time zone" : zone_; }

 private:
  std::string zone_;
  std::unordered_map<std::int64_t, std::optional<std::int64_t>> by_quarter_hour_;
};

}  // namespace assay::workflow

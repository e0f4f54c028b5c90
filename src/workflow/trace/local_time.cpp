#include "workflow/trace/local_time.hpp"

#include <cstdlib>
#include <ctime>
#include <filesystem>

#include "base/command.hpp"
#include "base/error.hpp"
#include "base/file.hpp"

namespace assay::workflow {
namespace {

// The C library knows one zone at a time, and GCC 12's <chrono> knows none.
class BorrowedZone {
 public:
  explicit BorrowedZone(const std::string& zone) : own_(base::variable("TZ")) {
    use(zone.empty() ? own_ : zone);
  }
  BorrowedZone(const BorrowedZone&) = delete;
  BorrowedZone& operator=(const BorrowedZone&) = delete;
  ~BorrowedZone() { use(own_); }

 private:
  static void use(const std::optional<std::string>& zone) {
    zone ? setenv("TZ", zone->c_str(), 1) : unsetenv("TZ");
    tzset();
  }

  std::optional<std::string> own_;
};

std::int64_t east_of_utc(std::time_t instant) {
  std::tm parts{};
  localtime_r(&instant, &parts);
  return parts.tm_gmtoff;
}

}  // namespace

void check_time_zone(const std::string& zone) {
  if (zone.empty() || zone == "UTC") return;
  // The C library would take an unknown name for UTC.
  const std::filesystem::path folder = base::variable("TZDIR").value_or("/usr/share/zoneinfo");
  if (zone.find('.') == std::string::npos && !zone.starts_with('/') &&
      base::read_if_present(folder / zone, 4).starts_with("TZif")) {
    return;
  }
  throw base::usage_error("there is no time zone '" + zone + "' in " + folder.string(),
                          "give an IANA name such as Europe/Berlin, or install tzdata");
}

std::optional<std::int64_t> LocalTime::offset_at(std::int64_t shown) {
  const auto [known, is_new] = by_quarter_hour_.try_emplace(shown / 900);
  if (!is_new) return known->second;
  const BorrowedZone borrowed(zone_);
  const std::int64_t earlier = east_of_utc(shown - 86400);
  const std::int64_t later = east_of_utc(shown + 86400);
  const bool earlier_fits = east_of_utc(shown - earlier) == earlier;
  const bool later_fits = later != earlier && east_of_utc(shown - later) == later;
  if (earlier_fits != later_fits) known->second = earlier_fits ? earlier : later;
  return known->second;
}

}  // namespace assay::workflow

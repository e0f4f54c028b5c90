#include <algorithm>
#include <cmath>
#include <cstdint>
#include <map>
#include <set>
#include <utility>

#include <fmt/format.h>

#include "base/error.hpp"
#include "base/text.hpp"
#include "workflow/energy/rapl.hpp"

namespace assay::workflow {
namespace {

// No zone draws more, so a counter cannot go round unseen in less than its range at this power.
constexpr double most_zone_watts = 1000;

struct ZoneSum {
  std::string domain;
  double first_time = 0;
  double time = 0;
  std::uint64_t reading = 0;
  double joules = 0;
  int samples = 0;
};

using ZoneSums = std::map<std::pair<std::string, std::string>, ZoneSum>;  // by node and zone

base::Error bad_energy(const std::string& place, const std::string& cause) {
  return base::usage_error(place + ": " + cause, "the run's other figures do not depend on it");
}

void add_energy_row(ZoneSums& zones, std::string_view line, const std::string& place) {
  const auto cells = base::split(line, ',');
  if (cells.size() != 6) throw bad_energy(place, "a sample needs 6 fields");
  const auto time = base::to_number<double>(cells[0]);
  const auto reading = base::to_number<std::uint64_t>(cells[4]);
  const auto range = base::to_number<std::uint64_t>(cells[5]);
  if (!time || !std::isfinite(*time) || !reading || !range || *reading > *range) {
    throw bad_energy(place, "a sample needs a time, and a reading within its range");
  }
  ZoneSum& zone = zones[{std::string(cells[1]), std::string(cells[2])}];
  if (zone.samples++ == 0) {
    zone.domain = cells[3];
    zone.first_time = *time;
  } else if ((*time - zone.time) * most_zone_watts * 1e6 > static_cast<double>(*range)) {
    throw bad_energy(place, fmt::format("the counter may have wrapped unseen in a gap of {:.0f} s",
                                        *time - zone.time));
  } else {
    const std::uint64_t used =
        *reading >= zone.reading ? *reading - zone.reading : *range - zone.reading + *reading;
    zone.joules += static_cast<double>(used) / 1e6;
  }
  zone.time = *time;
  zone.reading = *reading;
}

}  // namespace

Energy parse_energy(std::string_view text, const std::string& name) {
  auto lines = base::split(text, '\n');
  if (!lines.empty()) lines.pop_back();  // empty, or half written
  if (!text.starts_with(energy_file_head)) {
    throw bad_energy(name, "it does not start with \"# assay.energy/1\" and its header");
  }
  ZoneSums zones;
  for (std::size_t at = 2; at < lines.size(); ++at) {
    add_energy_row(zones, base::trim(lines[at]), fmt::format("{}:{}", name, at + 1));
  }
  Energy energy;
  std::set<std::string> nodes;
  std::set<std::string> domains;
  for (const auto& [key, zone] : zones) {
    // A package holds its `core` and `uncore` but not its `dram`; `psys` holds them all.
    if (!zone.domain.starts_with("package") && zone.domain != "dram") continue;
    if (zone.samples < 2) throw bad_energy(name, "there is only one sample of " + key.second);
    energy.joules += zone.joules;
    energy.seconds = std::max(energy.seconds, zone.time - zone.first_time);
    nodes.insert(key.first);
    domains.insert(zone.domain);
  }
  if (energy.joules == 0) throw bad_energy(name, "no package's counter moved");
  energy.nodes.assign(nodes.begin(), nodes.end());
  energy.domains.assign(domains.begin(), domains.end());
  return energy;
}

}  // namespace assay::workflow

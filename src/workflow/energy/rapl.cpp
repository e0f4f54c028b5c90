#include "workflow/energy/rapl.hpp"

#include <fcntl.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <condition_variable>
#include <cstdint>
#include <map>
#include <mutex>
#include <set>
#include <thread>
#include <utility>

#include <fmt/format.h>

#include "base/command.hpp"
#include "base/console.hpp"
#include "base/deaf_thread.hpp"
#include "base/error.hpp"
#include "base/file.hpp"
#include "base/text.hpp"

namespace assay::workflow {
namespace {

std::string zone_value(const std::filesystem::path& zone, const char* name) {
  return std::string(base::trim(base::read_if_present(zone / name, 256)));
}

// `intel-rapl-mmio:N` shows the same packages again. AMD's zones are named intel-rapl too.
std::vector<std::filesystem::path> rapl_zones(const std::filesystem::path& powercap) {
  std::vector<std::filesystem::path> zones;
  std::error_code absent;
  for (const auto& entry : std::filesystem::directory_iterator(powercap, absent)) {
    if (entry.path().filename().string().starts_with("intel-rapl:")) zones.push_back(entry.path());
  }
  std::ranges::sort(zones);
  return zones;
}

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

struct EnergySampler::State {
  State(const std::filesystem::path& path, std::vector<std::filesystem::path> found)
      : file(path, O_WRONLY | O_CREAT | O_EXCL | O_APPEND), zones(std::move(found)) {}

  void sample() {
    const double now = base::Seconds(std::chrono::system_clock::now().time_since_epoch()).count();
    std::string rows;
    for (const auto& zone : zones) {
      rows += fmt::format("{:.3f},{},{},{},{},{}\n", now, node, zone.filename().string(),
                          zone_value(zone, "name"), zone_value(zone, "energy_uj"),
                          zone_value(zone, "max_energy_range_uj"));
    }
    file.write(rows);
  }

  void sample_until_stopped(base::Seconds interval) {
    try {
      std::unique_lock lock(mutex);
      for (bool last = false; !last;) {
        last = wake.wait_for(lock, interval, [this] { return stopping; });
        sample();
      }
    } catch (const base::Error& error) {
      base::warn(std::string("energy is no longer sampled: ") + error.what());
    }
  }

  base::File file;
  std::vector<std::filesystem::path> zones;
  std::string node = base::host_name();
  std::mutex mutex;
  std::condition_variable wake;
  bool stopping = false;
  std::thread thread;
};

EnergySampler::EnergySampler(const std::filesystem::path& file,
                             const std::filesystem::path& powercap, base::Seconds interval) {
  const auto zones = rapl_zones(powercap);
  const auto readable = [](const std::filesystem::path& zone) {
    return base::to_number<std::uint64_t>(zone_value(zone, "energy_uj")).has_value();
  };
  // Some of a node's zones would pass for all of it.
  if (zones.empty() || !std::ranges::all_of(zones, readable)) return;
  try {
    auto state = std::make_unique<State>(file, zones);
    state->file.write(energy_file_head);
    state->sample();
    state_ = std::move(state);
  } catch (const base::Error& error) {
    base::warn(std::string("energy is not sampled: ") + error.what());
    return;
  }
  state_->thread =
      base::start_deaf_thread([this, interval] { state_->sample_until_stopped(interval); });
}

EnergySampler::~EnergySampler() {
  if (!state_) return;
  {
    const std::scoped_lock lock(state_->mutex);
    state_->stopping = true;
  }
  state_->wake.notify_one();
  state_->thread.join();
}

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

#include <fcntl.h>

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <thread>

#include <fmt/format.h>

#include "base/command.hpp"
#include "base/console.hpp"
#include "base/deaf_thread.hpp"
#include "base/file.hpp"
#include "base/text.hpp"
#include "workflow/energy/rapl.hpp"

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

}  // namespace assay::workflow

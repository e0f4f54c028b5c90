#include "node/probe/kfd.hpp"

#include <algorithm>
#include <cstdint>

#include <fmt/format.h>

#include "base/file.hpp"
#include "base/text.hpp"
#include "node/probe/kernel_files.hpp"

namespace assay::node {
namespace {

std::uint64_t number_in(std::string_view text) {
  return base::to_number<std::uint64_t>(base::trim(text)).value_or(0);
}

}  // namespace

std::filesystem::path kfd_folder(const std::filesystem::path& sys) { return sys / "class/kfd/kfd"; }

KfdGpus kfd_gpus(const std::filesystem::path& kfd) {
  KfdGpus found;
  for (const int number : numbered_entries(kfd / "topology/nodes")) {
    const auto folder = kfd / "topology/nodes" / std::to_string(number);
    const std::string properties = base::read_if_present(folder / "properties");
    const auto property = [&](std::string_view key) {
      return number_in(value_of(properties, key));
    };
    found.some_are_hidden |= properties.empty();
    if (property("simd_count") == 0) continue;
    const std::uint64_t unique = property("unique_id");
    const std::uint64_t place = property("location_id");
    found.gpus.push_back({.id = std::string(base::trim(base::read_if_present(folder / "gpu_id"))),
                          .uuid = unique == 0 ? "" : fmt::format("GPU-{:016x}", unique),
                          .bus_id = fmt::format("{:04x}:{:02x}:{:02x}.{}", property("domain"),
                                                place / 256, place % 256 / 8, place % 8)});
  }
  return found;
}

std::vector<Device> amd_devices(const KfdGpus& found) {
  std::vector<Device> devices;
  devices.reserve(found.gpus.size());
  for (const KfdGpu& gpu : found.gpus) {
    devices.push_back(
        device_of({placement::Vendor::amd, std::to_string(devices.size()), gpu.uuid, gpu.bus_id}));
  }
  return devices;
}

bool has_memory_on(const std::filesystem::path& kfd, pid_t pid, const std::string& gpu_id) {
  return number_in(base::read_if_present(kfd / "proc" / std::to_string(pid) / ("vram_" + gpu_id))) >
         0;
}

GpuShare our_gpus(const std::filesystem::path& kfd, const base::Variables& environment) {
  const KfdGpus found = kfd_gpus(kfd);
  GpuShare share;
  if (const auto entries = placement::visible_entries(placement::Vendor::amd, environment)) {
    for (const std::size_t place : named_devices(amd_devices(found), *entries)) {
      share.ids.push_back(found.gpus[place].id);
    }
  } else {
    for (const KfdGpu& gpu : found.gpus) share.ids.push_back(gpu.id);
  }
  share.whole_node = !found.some_are_hidden && share.ids.size() == found.gpus.size();
  return share;
}

std::vector<pid_t> gpu_users(const std::filesystem::path& kfd, const GpuShare& ours) {
  std::vector<pid_t> users = numbered_entries(kfd / "proc");
  if (ours.whole_node) return users;
  std::erase_if(users, [&](pid_t pid) {
    return std::ranges::none_of(ours.ids,
                                [&](const std::string& id) { return has_memory_on(kfd, pid, id); });
  });
  return users;
}

}  // namespace assay::node

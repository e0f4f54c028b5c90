#include "node/kfd.hpp"

#include <algorithm>
#include <cstdint>
#include <set>

#include <fmt/format.h>

#include "base/file.hpp"
#include "base/text.hpp"
#include "node/kernel_files.hpp"

namespace assay::node {
namespace {

struct KfdGpu {
  std::string id;
  std::string uuid;  ///< in lower case; empty if it has none
};

std::uint64_t number_in(std::string_view text) {
  return base::to_number<std::uint64_t>(base::trim(text)).value_or(0);
}

/// An entry is an index, or the start of exactly one UUID.
const KfdGpu* named_gpu(const std::vector<KfdGpu>& gpus, std::string_view entry) {
  if (const auto index = base::to_number<std::size_t>(entry)) {
    return *index < gpus.size() ? &gpus[*index] : nullptr;
  }
  const std::string start = base::lower_case(entry);
  const auto matches = [&](const KfdGpu& gpu) { return gpu.uuid.starts_with(start); };
  if (start.size() <= 4 || std::ranges::count_if(gpus, matches) != 1) return nullptr;
  return &*std::ranges::find_if(gpus, matches);
}

/// As the ROCm runtime does it: a wrong or repeated entry ends the list.
std::vector<KfdGpu> visible_gpus(const std::vector<KfdGpu>& gpus, std::string_view list) {
  std::vector<KfdGpu> chosen;
  std::set<const KfdGpu*> named;
  for (const std::string_view entry : base::split(list, ',')) {
    const KfdGpu* gpu = named_gpu(gpus, base::trim(entry));
    if (gpu == nullptr || !named.insert(gpu).second) break;
    chosen.push_back(*gpu);
  }
  return chosen;
}

}  // namespace

GpuShare our_gpus(const std::filesystem::path& kfd, const std::optional<std::string>& visible) {
  GpuShare share;
  std::vector<KfdGpu> gpus;
  for (const int number : numbered_entries(kfd / "topology/nodes")) {
    const auto folder = kfd / "topology/nodes" / std::to_string(number);
    const std::string properties = base::read_if_present(folder / "properties");
    // A device cgroup makes the GPUs of other jobs unreadable.
    if (properties.empty()) share.whole_node = false;
    if (number_in(value_of(properties, "simd_count")) == 0) continue;
    const std::uint64_t unique = number_in(value_of(properties, "unique_id"));
    gpus.push_back({.id = std::string(base::trim(base::read_if_present(folder / "gpu_id"))),
                    .uuid = unique == 0 ? "" : fmt::format("gpu-{:016x}", unique)});
  }
  for (const KfdGpu& gpu : visible ? visible_gpus(gpus, *visible) : gpus) {
    share.ids.push_back(gpu.id);
  }
  if (share.ids.size() < gpus.size()) share.whole_node = false;
  return share;
}

std::vector<pid_t> gpu_users(const std::filesystem::path& kfd, const GpuShare& ours) {
  std::vector<pid_t> users = numbered_entries(kfd / "proc");
  if (ours.whole_node) return users;
  std::erase_if(users, [&](pid_t pid) {
    return std::ranges::none_of(ours.ids, [&](const std::string& id) {
      return number_in(base::read_if_present(kfd / "proc" / std::to_string(pid) / ("vram_" + id))) >
             0;
    });
  });
  return users;
}

}  // namespace assay::node

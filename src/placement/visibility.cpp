#include "placement/visibility.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "base/text.hpp"

namespace assay::placement {
namespace {

using Entries = std::vector<std::string>;

constexpr const char* cuda_list = "CUDA_VISIBLE_DEVICES";
constexpr const char* rocr_list = "ROCR_VISIBLE_DEVICES";
constexpr const char* hip_list = "HIP_VISIBLE_DEVICES";
constexpr const char* opencl_list = "GPU_DEVICE_ORDINAL";
constexpr const char* level_zero_mask = "ZE_AFFINITY_MASK";
constexpr const char* level_zero_hierarchy = "ZE_FLAT_DEVICE_HIERARCHY";

std::optional<std::string> value_in(const base::Variables& environment, const char* name) {
  const auto found = environment.find(name);
  return found == environment.end() ? std::nullopt : found->second;
}

bool is_uuid_entry(Vendor vendor, std::string_view entry) {
  constexpr std::size_t prefix = 4;
  if (entry.size() <= prefix) return false;
  if (vendor == Vendor::nvidia && entry.starts_with("MIG-GPU-")) {
    entry.remove_prefix(prefix);
  } else if (!entry.starts_with("GPU-") &&
             (vendor != Vendor::nvidia || !entry.starts_with("MIG-"))) {
    return false;
  }
  return entry.find_first_not_of("0123456789abcdefABCDEF-/", prefix) == std::string_view::npos;
}

/// CUDA and ROCm both stop reading at an entry that is invalid or repeated.
Entries valid_start(Vendor vendor, std::string_view list) {
  Entries entries;
  for (const std::string_view field : base::split(list, ',')) {
    std::string entry(base::trim(field));
    if (const auto index = base::to_number<unsigned>(entry)) {
      entry = std::to_string(*index);
    } else if (!is_uuid_entry(vendor, entry)) {
      break;
    }
    if (std::ranges::count(entries, entry) > 0) break;
    entries.push_back(std::move(entry));
  }
  return entries;
}

/// The list that is applied to what ROCR_VISIBLE_DEVICES leaves, renumbered from 0.
std::optional<std::string> second_amd_list(const base::Variables& environment) {
  if (auto hip = value_in(environment, hip_list); hip && !hip->empty()) return hip;
  if (auto cuda = value_in(environment, cuda_list)) return cuda;
  auto opencl = value_in(environment, opencl_list);
  return opencl == "" ? std::nullopt : opencl;
}

std::optional<Entries> amd_entries(const base::Variables& environment) {
  const auto first_list = value_in(environment, rocr_list);
  const auto second_list = second_amd_list(environment);
  if (!first_list && !second_list) return std::nullopt;
  Entries first = valid_start(Vendor::amd, first_list ? *first_list : *second_list);
  if (!first_list || !second_list) return first;
  const Entries second = valid_start(Vendor::amd, *second_list);
  // Slurm writes one list into every vendor's variable, and means it once.
  if (first == second) return first;
  Entries left;
  for (const std::string& entry : second) {
    const auto index = base::to_number<std::size_t>(entry);
    const std::string& named = index && *index < first.size() ? first[*index] : entry;
    const bool is_there = index ? *index < first.size() : std::ranges::count(first, entry) > 0;
    if (!is_there || std::ranges::count(left, named) > 0) break;
    left.push_back(named);
  }
  return left;
}

/// A mask has no order, and Level Zero passes over what it cannot use.
std::optional<Entries> intel_entries(const base::Variables& environment) {
  const std::string mask = value_in(environment, level_zero_mask).value_or("");
  if (mask.empty()) return std::nullopt;
  const bool has_tiles = intel_entries_name_cards(environment);
  std::set<std::pair<unsigned, std::optional<unsigned>>> devices;
  for (const std::string_view field : base::split(mask, ',')) {
    const auto parts = base::split(base::trim(field), '.');
    const auto device = base::to_number<unsigned>(parts.at(0));
    const auto tile = parts.size() == 2 ? base::to_number<unsigned>(parts[1]) : std::nullopt;
    if (device && (parts.size() == 1 || (tile && has_tiles))) devices.emplace(*device, tile);
  }
  Entries entries;
  for (const auto& [device, tile] : devices) {
    if (tile && devices.contains({device, std::nullopt})) continue;
    entries.push_back(std::to_string(device) + (tile ? "." + std::to_string(*tile) : ""));
  }
  return entries;
}

base::Variables intel_changes(const std::string& list, const base::Variables& environment) {
  base::Variables changes{{level_zero_mask, list}};
  // Drivers differ in their default, so the hierarchy that the entries assume is spelled out.
  if (intel_entries_name_cards(environment) || list.find('.') != std::string::npos) {
    changes[level_zero_hierarchy] = "COMPOSITE";
  } else if (value_in(environment, level_zero_hierarchy).value_or("").empty()) {
    changes[level_zero_hierarchy] = "FLAT";
  }
  // Another order would give an inherited mask another meaning.
  if (!intel_entries(environment)) changes["ZE_ENABLE_PCI_ID_DEVICE_ORDER"] = "1";
  return changes;
}

}  // namespace

bool intel_entries_name_cards(const base::Variables& environment) {
  const std::string hierarchy = value_in(environment, level_zero_hierarchy).value_or("");
  if (!hierarchy.empty()) return hierarchy == "COMPOSITE";
  return value_in(environment, level_zero_mask).value_or("").find('.') != std::string::npos;
}

bool is_named(Vendor vendor, const base::Variables& environment) {
  if (vendor == Vendor::intel) return intel_entries(environment).has_value();
  if (vendor == Vendor::nvidia) return value_in(environment, cuda_list).has_value();
  return value_in(environment, rocr_list) || !value_in(environment, hip_list).value_or("").empty();
}

std::optional<Entries> visible_entries(Vendor vendor, const base::Variables& environment) {
  if (vendor == Vendor::amd) return amd_entries(environment);
  if (vendor == Vendor::intel) return intel_entries(environment);
  const auto list = value_in(environment, cuda_list);
  if (!list) return std::nullopt;
  return valid_start(vendor, *list);
}

base::Variables make_visible(Vendor vendor, const Entries& entries,
                             const base::Variables& environment) {
  const std::string list = entries.empty() ? "-1" : base::join(entries, ",");
  if (vendor == Vendor::intel) return intel_changes(list, environment);
  if (vendor == Vendor::amd) {
    return {{rocr_list, list},
            {hip_list, std::nullopt},
            {cuda_list, std::nullopt},
            {opencl_list, std::nullopt}};
  }
  base::Variables changes{{cuda_list, list}};
  // CUDA's own order is fastest first; NVML and the schedulers count by bus.
  const auto is_index = [](const std::string& entry) {
    return base::to_number<unsigned>(entry).has_value();
  };
  if (std::ranges::any_of(entries, is_index)) changes["CUDA_DEVICE_ORDER"] = "PCI_BUS_ID";
  return changes;
}

}  // namespace assay::placement

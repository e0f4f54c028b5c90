#include "node/probe/devices.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace assay::node {
namespace {

std::optional<std::size_t> place_of(const std::vector<Device>& devices, const std::string& entry) {
  const std::string start = base::lower_case(entry);
  const auto matches = [&](const Device& device) {
    return (!entry.empty() && device.index == entry) ||
           (start.size() > 4 && base::lower_case(device.uuid).starts_with(start));
  };
  if (std::ranges::count_if(devices, matches) != 1) return std::nullopt;
  return std::ranges::find_if(devices, matches) - devices.begin();
}

}  // namespace

Device device_of(const placement::Gpu& gpu) { return {gpu.entry, gpu.uuid, gpu}; }

std::vector<std::size_t> named_devices(const std::vector<Device>& devices,
                                       const std::vector<std::string>& entries) {
  std::vector<std::size_t> places;
  for (const std::string& entry : entries) {
    const auto place = place_of(devices, entry);
    const auto is_same = [&](std::size_t other) {
      return other == *place || (devices[other].gpu && devices[other].gpu == devices[*place].gpu);
    };
    if (!place || std::ranges::any_of(places, is_same)) break;
    places.push_back(*place);
  }
  return places;
}

std::vector<placement::Gpu> visible_gpus(placement::Vendor vendor,
                                         const std::vector<Device>& devices,
                                         const base::Variables& environment) {
  std::vector<placement::Gpu> gpus;
  auto entries = placement::visible_entries(vendor, environment);
  if (!entries) {
    for (const Device& device : devices) {
      if (device.by_default && device.gpu) gpus.push_back(*device.gpu);
    }
    return gpus;
  }
  if (vendor == placement::Vendor::intel) {
    std::erase_if(*entries, [&](const std::string& entry) { return !place_of(devices, entry); });
  }
  const auto places = named_devices(devices, *entries);
  for (std::size_t i = 0; i < places.size(); ++i) {
    const Device& device = devices[places[i]];
    if (!device.gpu) continue;
    gpus.push_back(*device.gpu);
    // Where indices are not to be trusted, the device has an entry of its own.
    if ((*entries)[i] != device.index) gpus.back().entry = (*entries)[i];
  }
  return gpus;
}

std::vector<Device> intel_devices(const std::vector<IntelCard>& cards,
                                  const base::Variables& environment) {
  const bool by_card = placement::intel_entries_name_cards(environment);
  std::vector<Device> devices;
  for (std::size_t number = 0; number < cards.size(); ++number) {
    const IntelCard& card = cards[number];
    const auto add = [&](const std::string& entry, bool by_default) {
      placement::Gpu gpu = card.gpu;
      gpu.entry = entry;
      devices.push_back({entry, "", gpu, by_default});
    };
    if (by_card) add(std::to_string(number), card.tiles == 1);
    for (int tile = 0; tile < card.tiles; ++tile) {
      add(by_card ? std::to_string(number) + "." + std::to_string(tile)
                  : std::to_string(devices.size()),
          !by_card || card.tiles > 1);
    }
  }
  return devices;
}

}  // namespace assay::node

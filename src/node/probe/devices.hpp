#pragma once

#include <optional>
#include <string>
#include <vector>

#include "placement/plan.hpp"

// What the entries of a visibility list mean on this node.
namespace assay::node {

/// What an entry may name.
struct Device {
  std::string index;  ///< "2", "0.1"; empty if only a UUID names it
  std::string uuid;
  std::optional<placement::Gpu> gpu;  ///< what one gets by naming it; nothing if it is broken
  bool by_default = true;             ///< false for a whole whose parts are devices too
};

/// For a GPU whose entry is its index.
Device device_of(const placement::Gpu& gpu);

/// The places in `devices` of what the entries name, each by an index or by the start of exactly
/// one UUID. As in the runtimes, an entry that names nothing, or nothing new, ends the list.
std::vector<std::size_t> named_devices(const std::vector<Device>& devices,
                                       const std::vector<std::string>& entries);

/// The GPUs that the vendor's variables leave, in their order and under their entries.
std::vector<placement::Gpu> visible_gpus(placement::Vendor vendor,
                                         const std::vector<Device>& devices,
                                         const base::Variables& environment);

struct IntelCard {
  placement::Gpu gpu;
  int tiles = 1;
};

/// A device for each tile, numbered as the hierarchy in force has it.
std::vector<Device> intel_devices(const std::vector<IntelCard>& cards,
                                  const base::Variables& environment);

}  // namespace assay::node

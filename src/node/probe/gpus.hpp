#pragma once

#include <sys/types.h>

#include <filesystem>
#include <map>
#include <vector>

#include "node/probe/devices.hpp"
#include "node/probe/nvml.hpp"

namespace assay::node {

/// A vendor is in it if its driver answers, even with no device.
using DevicesByVendor = std::map<placement::Vendor, std::vector<Device>>;

/// The Intel GPUs that we may open, in bus order.
std::vector<IntelCard> intel_cards(const std::filesystem::path& sys);

/// What the drivers show, with no locality.
DevicesByVendor driver_devices(const std::filesystem::path& sys,
                               const base::Variables& environment);

/// The visible GPUs of one vendor. With no driver at all, an inherited list is taken on trust.
std::vector<placement::Gpu> usable_gpus(const DevicesByVendor& devices,
                                        const base::Variables& environment);

/// Those with a context on a visible GPU, the clients of MPS included.
std::vector<pid_t> nvidia_users(const Nvml& nvml, const base::Variables& environment);

}  // namespace assay::node

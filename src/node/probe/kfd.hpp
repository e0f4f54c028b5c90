#pragma once

#include <sys/types.h>

#include <filesystem>
#include <string>
#include <vector>

#include "node/probe/devices.hpp"

// AMD GPUs, through the folder /sys/class/kfd/kfd.
namespace assay::node {

struct KfdGpu {
  std::string id;      ///< its `gpu_id`
  std::string uuid;    ///< empty if it has none; the partitions of a card share one
  std::string bus_id;  ///< partitions differ in its last digit
};

struct KfdGpus {
  std::vector<KfdGpu> gpus;      ///< in the order in which ROCm counts them
  bool some_are_hidden = false;  ///< a device cgroup makes those of other jobs unreadable
};

std::filesystem::path kfd_folder(const std::filesystem::path& sys);
KfdGpus kfd_gpus(const std::filesystem::path& kfd);
std::vector<Device> amd_devices(const KfdGpus& found);

/// A process has a file for each GPU that it could use, so only the amount tells.
bool has_memory_on(const std::filesystem::path& kfd, pid_t pid, const std::string& gpu_id);

struct GpuShare {
  std::vector<std::string> ids;  ///< each GPU's `gpu_id`
  bool whole_node = true;
};

/// The GPUs that we may read, narrowed by ROCR_VISIBLE_DEVICES and its like.
GpuShare our_gpus(const std::filesystem::path& kfd, const base::Variables& environment);

/// On a whole node every process that has the driver open, and otherwise those with memory on one
/// of our GPUs.
std::vector<pid_t> gpu_users(const std::filesystem::path& kfd, const GpuShare& ours);

}  // namespace assay::node

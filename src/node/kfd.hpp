#pragma once

#include <sys/types.h>

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

// AMD GPUs, through the folder /sys/class/kfd/kfd.
namespace assay::node {

struct GpuShare {
  std::vector<std::string> ids;  ///< each GPU's `gpu_id`
  bool whole_node = true;
};

/// The GPUs that we may read, narrowed by `visible`, the value of ROCR_VISIBLE_DEVICES.
GpuShare our_gpus(const std::filesystem::path& kfd, const std::optional<std::string>& visible);

/// On a whole node every process that has the driver open, and otherwise those with memory on one
/// of our GPUs.
std::vector<pid_t> gpu_users(const std::filesystem::path& kfd, const GpuShare& ours);

}  // namespace assay::node

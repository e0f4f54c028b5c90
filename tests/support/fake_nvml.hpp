#pragma once

#include <sys/types.h>

#include <string>

#include <fmt/format.h>

#include "base/command.hpp"
#include "support/temp_dir.hpp"

// Stand-ins for GPUs. A test program that uses them depends on the CMake target `fake_gpus`.
//
//   const FakeNvml gpus(4);  // or FakeKfd, for AMD
//   run `assay run --gpus 2 -- <fake_gpu_program>` with gpus.variables()
//
// The program holds a context on the first device that the visibility variables leave it, and
// prints "on device N". It exits 1 if there is none. Its options:
//   --device=N        the N-th visible device
//   --ignore-binding  take no notice of the variables
//   --child           a child holds the context
//   --mps             as a client of MPS
//   --hold=MS         for so long (1000)
//   --until=FILE      or until this file exists, for a minute at most
namespace assay::test {

inline const std::string fake_gpu_program = ASSAY_BUILD_DIR "/tests/fake-nvml/fake-gpu";

/// NVIDIA GPUs, for the stand-in libnvidia-ml.so.1.
class FakeNvml {
 public:
  TempDir dir;

  explicit FakeNvml(int count) {
    dir.write("dev/nvidiactl", "");
    for (int gpu = 0; gpu < count; ++gpu) {
      put(gpu, "uuid", uuid(gpu));
      put(gpu, "bus_id", fmt::format("0000ABCD:{:02X}:00.0", 0x3a + gpu));
    }
  }

  static std::string uuid(int gpu) {
    return fmt::format("GPU-{:02x}c0ffee-0000-1111-2222-333333333333", gpu);
  }
  static std::string bus_id(int gpu) { return fmt::format("abcd:{:02x}:00.0", 0x3a + gpu); }
  static std::string slice_uuid(int gpu, int slice) {
    return fmt::format("MIG-{:02x}{:02x}beef-0000-1111-2222-333333333333", gpu, slice);
  }

  base::Variables variables() const {
    const auto others = base::variable("LD_LIBRARY_PATH");
    return {
        {"FAKE_NVML", dir.path()},
        {"LD_LIBRARY_PATH", ASSAY_BUILD_DIR "/tests/fake-nvml" + (others ? ":" + *others : "")}};
  }

  void split_by_mig(int gpu, int slices) const {
    for (int i = 0; i < slices; ++i) put(gpu, fmt::format("slices/{}/uuid", i), slice_uuid(gpu, i));
  }

  /// It is listed for as long as the process lives.
  void add_user(int gpu, pid_t pid) const { put(gpu, fmt::format("compute/{}", pid), ""); }
  /// A pid that no process has, as a container sees those of its host.
  void add_foreign_user(int gpu) const { put(gpu, "compute/4194304", "foreign"); }

  /// With NVML's codes: 3 not supported, 4 no permission, 9 no driver, 15 lost, 18 wrong version.
  void fail_to_start(int code) const { dir.write("init_fault", std::to_string(code)); }
  void fail_to_open(int gpu, int code) const { put(gpu, "handle_fault", std::to_string(code)); }
  void fail_to_list(int gpu, int code) const { put(gpu, "process_fault", std::to_string(code)); }
  /// Only the first version of the process list works.
  void make_driver_old() const { dir.write("old_driver", ""); }

  bool was_loaded() const { return exists(dir / "loaded"); }

  void put(int gpu, const std::string& name, const std::string& text) const {
    dir.write(fmt::format("gpus/{}/{}", gpu, name), text);
  }
};

/// AMD GPUs, as a sysfs tree. Each `partitions` in a row are one card and share its UUID.
class FakeKfd {
 public:
  TempDir dir;

  explicit FakeKfd(int count, int partitions = 1) : partitions_(partitions) {
    dir.write("dev/kfd", "");
    put("topology/nodes/0/properties", "cpu_cores_count 8\nsimd_count 0\n");
    for (int gpu = 0; gpu < count; ++gpu) {
      put(fmt::format("topology/nodes/{}/properties", gpu + 1),
          fmt::format("simd_count 416\nlocation_id {}\ndomain 43981\nunique_id {}\n",
                      bus(gpu) * 256 + gpu % partitions, 0xabc000 + gpu / partitions));
      put(fmt::format("topology/nodes/{}/gpu_id", gpu + 1), fmt::format("{}\n", 5000 + gpu));
    }
  }

  std::string uuid(int gpu) const {
    return fmt::format("GPU-{:016x}", 0xabc000 + gpu / partitions_);
  }
  std::string bus_id(int gpu) const {
    return fmt::format("abcd:{:02x}:00.{}", bus(gpu), gpu % partitions_);
  }

  base::Variables variables() const { return {{"ASSAY_SYSFS", dir / "sys"}}; }

  void add_user(int gpu, pid_t pid, int bytes = 4096) const {
    put(fmt::format("proc/{}/vram_{}", pid, 5000 + gpu), fmt::format("{}\n", bytes));
  }

 private:
  /// Descending, since the driver's order is not that of the bus.
  int bus(int gpu) const { return 0xe3 - gpu / partitions_; }

  void put(const std::string& name, const std::string& text) const {
    dir.write("sys/class/kfd/kfd/" + name, text);
  }

  int partitions_;
};

}  // namespace assay::test

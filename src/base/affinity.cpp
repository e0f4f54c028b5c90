#include "base/affinity.hpp"

#include <sched.h>

#include <array>

#include "base/command.hpp"
#include "base/error.hpp"

namespace assay::base {
namespace {

// The kernel's largest configuration has 8192 CPUs; one cpu_set_t holds 1024.
constexpr int most_cpus = 8192;
using CpuMask = std::array<cpu_set_t, most_cpus / CPU_SETSIZE>;

}  // namespace

IdSet affinity(pid_t thread) {
  CpuMask mask{};
  IdSet cpus;
  if (sched_getaffinity(thread, sizeof mask, mask.data()) != 0) return cpus;
  for (int cpu = 0; cpu < most_cpus; ++cpu) {
    if (CPU_ISSET_S(static_cast<std::size_t>(cpu), sizeof mask, mask.data())) cpus.add(cpu);
  }
  return cpus;
}

void set_affinity(const IdSet& cpus) {
  CpuMask mask{};
  for (const int cpu : cpus.ids()) {
    CPU_SET_S(static_cast<std::size_t>(cpu), sizeof mask, mask.data());
  }
  // The call succeeds when only some of the CPUs are allowed.
  if (sched_setaffinity(0, sizeof mask, mask.data()) != 0 || affinity() != cpus) {
    throw Error(Exit::failed, "cannot bind to " + describe_ids("CPU", cpus) + " on " + host_name(),
                "check the job's CPUs, or pass --bind none");
  }
}

}  // namespace assay::base

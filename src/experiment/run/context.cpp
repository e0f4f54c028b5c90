#include "experiment/run/context.hpp"

#include <sys/utsname.h>

#include <set>

#include <fmt/format.h>

#include "base/affinity.hpp"
#include "base/file.hpp"
#include "base/text.hpp"
#include "base/version.hpp"

namespace assay::experiment {
namespace {

std::string cpu_model(const char* machine) {
  const std::string info = base::read_if_present("/proc/cpuinfo", 1);
  for (const std::string_view line : base::split(info, '\n')) {
    if (line.starts_with("model name") || line.starts_with("cpu\t")) {
      return std::string(base::trim(line.substr(line.find(':') + 1)));
    }
  }
  return machine;
}

std::string governors(const base::IdSet& cpus) {
  std::set<std::string> found;
  for (const int cpu : cpus.ids()) {
    const auto path = fmt::format("/sys/devices/system/cpu/cpu{}/cpufreq/scaling_governor", cpu);
    const std::string text = base::read_if_present(path);
    if (!text.empty()) found.emplace(base::trim(text));
  }
  return found.empty() ? "none exposed" : base::join({found.begin(), found.end()}, ", ");
}

}  // namespace

Context context_of(const Spec& spec, const ReadyArms& arms, std::uint64_t seed) {
  utsname system{};
  uname(&system);
  const base::IdSet cpus = base::affinity();
  Context context{
      {"Host", base::host_name()},
      {"CPU", fmt::format("{}, {}", cpu_model(system.machine), base::describe_ids("CPU", cpus))},
      {"Governor", governors(cpus)},
      {"Kernel", fmt::format("{} {}", system.sysname, system.release)}};
  for (std::size_t arm = 0; arm < spec.arms.size(); ++arm) {
    const auto& mpi = arms.programs[arm].mpi;
    if (!mpi) continue;
    context.emplace_back("MPI of " + spec.arms[arm].name,
                         mpi->version + (mpi->mpirun ? ", " + mpi->mpirun->string() : ""));
  }
  for (const auto& [path, input] : arms.inputs) {
    if (input.role != Role::library) context.emplace_back(path, input.fingerprint);
  }
  if (spec.timeout) context.emplace_back("Time-out", spec.settings.text("timeout"));
  context.emplace_back("Seed", std::to_string(seed));
  context.emplace_back("Assay", base::version());
  return context;
}

}  // namespace assay::experiment

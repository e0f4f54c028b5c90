#include "node/probe/contexts.hpp"

#include <algorithm>
#include <chrono>
#include <csignal>

#include "base/file.hpp"
#include "base/process_list.hpp"
#include "node/probe/gpus.hpp"
#include "node/probe/kernel_files.hpp"

namespace assay::node {
namespace {

constexpr const char* foreign_pids =
    "the GPU driver lists processes of another pid namespace, as in a container";

/// The kernel gives the first pid namespace a fixed number.
bool is_in_nested_pid_namespace(const std::filesystem::path& proc) {
  std::error_code fault;
  const auto name = std::filesystem::read_symlink(proc / "self/ns/pid", fault);
  return fault || name != "pid:[4026531836]";
}

constexpr std::chrono::milliseconds first_interval{10};
constexpr std::chrono::milliseconds longest_interval{1000};

std::string gpu_name(const std::string& uuid, const std::string& bus_id) {
  return (uuid.empty() ? "-" : uuid) + " " + (bus_id.empty() ? "-" : bus_id);
}

/// Every GPU that a driver shows, whatever the visibility variables say.
class Drivers {
 public:
  GpuUsage look() const {
    GpuUsage usage;
    for (const NvmlDevice& device : nvml_.devices()) look_at(device, usage);
    if (!amd_.gpus.empty()) look_at_amd(usage);
    if (nvml_.devices().empty() && amd_.gpus.empty()) usage.gaps.push_back(why_none());
    return usage;
  }

 private:
  void look_at(const NvmlDevice& device, GpuUsage& usage) const {
    const std::string mig = "the slices of a GPU under MIG cannot be told apart";
    const NvmlUsers users = nvml_.users(device);
    if (users.fault) {
      usage.gaps.push_back(device.has_mig ? mig
                                          : "NVML does not list a GPU's users: " + *users.fault);
    }
    const std::string name = gpu_name(device.uuid, device.bus_id);
    std::optional<std::string> doubt;
    if (device.uuid.empty() && device.bus_id.empty()) doubt = "NVML does not name the GPU";
    if (device.has_mig) doubt = mig;
    for (const pid_t pid : users.contexts) {
      if (std::ranges::count(users.mps_clients, pid) > 0) continue;
      usage.contexts.push_back({pid, name, doubt});
    }
    for (const pid_t pid : users.mps_clients) {
      usage.contexts.push_back({pid, name, "it runs through MPS, whose server holds the GPU"});
    }
  }

  void look_at_amd(GpuUsage& usage) const {
    std::error_code fault;
    const std::filesystem::directory_iterator readable(kfd_ / "proc", fault);
    if (fault == std::errc::permission_denied) {
      usage.gaps.emplace_back("kfd does not list the GPUs' users: no permission");
    }
    for (const pid_t pid : numbered_entries(kfd_ / "proc")) {
      for (const KfdGpu& gpu : amd_.gpus) {
        if (!has_memory_on(kfd_, pid, gpu.id)) continue;
        usage.contexts.push_back({pid, gpu_name(gpu.uuid, gpu.bus_id)});
      }
    }
  }

  std::string why_none() const {
    if (nvml_.fault()) return "NVML does not work: " + *nvml_.fault();
    if (nvml_.works() || amd_.some_are_hidden) return "the driver shows no GPU that we may open";
    if (!intel_cards(sys_).empty()) return "Intel's driver does not list a GPU's users";
    return "the node has neither NVML nor kfd";
  }

  Nvml nvml_;
  std::filesystem::path sys_ = sysfs_folder();
  std::filesystem::path kfd_ = kfd_folder(sys_);
  KfdGpus amd_ = kfd_gpus(kfd_);
};

bool comes_within(const sigset_t& signals, std::chrono::milliseconds time) {
  const timespec limit{time.count() / 1000, time.count() % 1000 * 1'000'000};
  return sigtimedwait(&signals, nullptr, &limit) > 0;
}

}  // namespace

ContextFinder::ContextFinder(pid_t root, std::filesystem::path proc)
    : root_(root), proc_(std::move(proc)), in_container_(is_in_nested_pid_namespace(proc_)) {}

/// By its parents alone: a look at every process, by every rank, would disturb the node.
ContextFinder::Owner ContextFinder::owner_of(pid_t pid) {
  const auto read = [&](pid_t id) {
    return base::parse_process_stat(base::read_if_present(proc_ / std::to_string(id) / "stat"));
  };
  auto process = read(pid);
  // A driver lists a process for a moment after its end.
  if (!process) return once_alive_.contains(pid) ? Owner::stranger : Owner::unknown;
  once_alive_.insert(pid);
  if (is_mps_server(process->name)) return Owner::mps_server;
  for (std::set<pid_t> passed; process && passed.insert(process->pid).second;
       process = read(process->parent)) {
    if (process->pid == root_) return Owner::ours;
  }
  return Owner::stranger;
}

bool ContextFinder::has_driver_open(pid_t pid) const {
  const auto folder = proc_ / std::to_string(pid) / "fd";
  return std::ranges::any_of(numbered_entries(folder), [&](int descriptor) {
    std::error_code ignored;
    const std::string file = read_symlink(folder / std::to_string(descriptor), ignored);
    return file.ends_with("/dev/nvidiactl") || file.ends_with("/dev/kfd");
  });
}

void ContextFinder::tell(const std::string& line, std::vector<std::string>& lines) {
  if (told_.insert(line).second) lines.push_back(line);
}

std::vector<std::string> ContextFinder::findings(const GpuUsage& usage) {
  std::vector<std::string> lines;
  for (const std::string& gap : usage.gaps) tell("blind " + gap, lines);
  std::vector<const Context*> ours;
  bool some_are_unknown = false;
  for (const Context& context : usage.contexts) {
    const Owner owner = owner_of(context.pid);
    if (owner == Owner::ours) ours.push_back(&context);
    if (owner == Owner::mps_server) excuses_.insert("an MPS server holds the GPU for its clients");
    some_are_unknown |= owner == Owner::unknown;
  }
  // In a container a host's pid may, by chance, be the number of one of ours.
  if (some_are_unknown && in_container_) {
    tell(std::string("blind ") + foreign_pids, lines);
    return lines;
  }
  if (some_are_unknown) excuses_.insert(foreign_pids);
  for (const Context* context : ours) {
    if (in_container_ && !has_driver_open(context->pid)) {
      excuses_.insert(foreign_pids);
      continue;
    }
    found_gpu_ |= !context->doubt;
    tell(context->doubt ? "blind " + *context->doubt : "gpu " + context->gpu, lines);
  }
  return lines;
}

std::vector<std::string> ContextFinder::last_findings() {
  std::vector<std::string> lines;
  if (found_gpu_) return lines;
  for (const std::string& excuse : excuses_) tell("blind " + excuse, lines);
  return lines;
}

void watch_gpus(pid_t root, const std::function<void(const std::string&)>& print) {
  // Before NVML starts any thread, which would otherwise take the signal.
  sigset_t stop;
  sigemptyset(&stop);
  sigaddset(&stop, SIGTERM);
  sigprocmask(SIG_BLOCK, &stop, nullptr);

  const auto at_first = base::process_info(root);
  const auto is_there = [&] {
    const auto now = base::process_info(root);
    return at_first && now && now->alive() && now->start_ticks == at_first->start_ticks;
  };
  const Drivers drivers;
  ContextFinder finder(root, "/proc");
  const auto look = [&] { std::ranges::for_each(finder.findings(drivers.look()), print); };
  look();
  bool stopped = false;
  for (auto interval = first_interval; !stopped;
       interval = std::min(interval * 5 / 4, longest_interval)) {
    stopped = comes_within(stop, interval);
    if (!is_there()) break;
    look();
  }
  std::ranges::for_each(finder.last_findings(), print);
}

}  // namespace assay::node

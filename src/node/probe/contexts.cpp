#include "node/probe/contexts.hpp"

#include <algorithm>

#include "base/file.hpp"
#include "base/process_list.hpp"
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

}  // namespace assay::node

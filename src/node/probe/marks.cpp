#include "node/probe/marks.hpp"

#include <unistd.h>

#include <algorithm>
#include <thread>

#include "base/file.hpp"
#include "base/text.hpp"
#include "node/probe/kernel_files.hpp"
#include "node/probe/probe.hpp"

namespace assay::node {
namespace {

constexpr std::chrono::seconds time_to_read{1};
constexpr base::Seconds time_to_end{2};

/// A zombie leader has no environment or state worth telling; its other threads have.
base::ProcessInfo living_thread(const base::ProcessInfo& process, const std::string& proc) {
  if (process.state != 'Z') return process;
  const auto threads = base::threads_of(process, proc);
  const auto living = std::ranges::find_if(threads, [](const auto& t) { return t.state != 'Z'; });
  return living == threads.end() ? process : *living;
}

// The entry that a daemon of Open MPI would have in its environment, had ssh not dropped that.
std::string mark_among_arguments(std::string_view arguments) {
  const auto words = base::split(arguments, '\0');
  for (std::size_t at = 2; at < words.size(); ++at) {
    if (words[at - 2].ends_with("mca") && words[at - 1] == mark_parameter)
      return std::string(base::mark_variable) + "=" + std::string(words[at]) + '\0';
  }
  return "";
}

// It waits for as long as the process holds its memory's lock. Empty if the process has gone.
std::string marks_of(const std::string& task, const std::string& name) try {
  // The kernel starts no program with more than 6 MiB of arguments and variables.
  constexpr std::size_t limit = std::size_t{8} << 20;
  std::string entries = base::read_file(task + "/environ", limit);
  if (name.ends_with("orted") || name.ends_with("prted"))
    entries += mark_among_arguments(base::read_file(task + "/cmdline", limit));
  return entries;
} catch (const base::Error&) {
  return "";
}

}  // namespace

MarkedProcesses::MarkedProcesses(std::vector<std::string> marks, pid_t self, std::string proc)
    : marks_(std::move(marks)), self_(self), proc_(std::move(proc)) {}

void MarkedProcesses::start_reading(const base::ProcessInfo& process) {
  const Identity identity{process.pid, process.start_ticks};
  if (found_.contains(identity) || readings_.contains(identity)) return;
  const std::string task = proc_ + "/" + std::to_string(process.pid) + "/task/" +
                           std::to_string(living_thread(process, proc_).pid);
  if (access((task + "/environ").c_str(), R_OK) != 0) return;
  std::packaged_task<std::string()> read(
      [task, name = process.name] { return marks_of(task, name); });
  auto& [deadline, environment] = readings_[identity];
  deadline = base::Clock::now() + time_to_read;
  environment = read.get_future();
  std::thread(std::move(read)).detach();
  // Waiting a moment keeps the threads few, without a long wait for each of many stuck processes.
  environment.wait_for(std::chrono::milliseconds(5));
}

void MarkedProcesses::collect_readings() {
  for (auto reading = readings_.begin(); reading != readings_.end();) {
    auto& [deadline, result] = reading->second;
    if (result.wait_until(deadline) != std::future_status::ready) {
      ++reading;
      continue;
    }
    const std::string environment = result.get();
    for (const std::string& mark : marks_) {
      if (base::carries_mark(environment, mark)) found_.insert(reading->first);
    }
    reading = readings_.erase(reading);
  }
}

std::vector<base::ProcessInfo> MarkedProcesses::find() {
  auto processes = base::all_processes(proc_);
  const auto spared = base::lineage(processes, self_);
  std::erase_if(processes, [&](const base::ProcessInfo& process) {
    return process.kernel_thread || !process.alive() || std::ranges::count(spared, process.pid) > 0;
  });
  for (const base::ProcessInfo& process : processes) start_reading(process);
  collect_readings();

  const auto is_found = [&](const base::ProcessInfo& process) {
    return found_.contains({process.pid, process.start_ticks});
  };
  std::set<pid_t> followed;
  for (const base::ProcessInfo& process : processes) {
    if (!is_found(process) || followed.contains(process.pid)) continue;
    for (const base::ProcessInfo& below : base::descendants(processes, process.pid)) {
      found_.emplace(below.pid, below.start_ticks);
      followed.insert(below.pid);
    }
  }
  std::erase_if(processes, std::not_fn(is_found));
  return processes;
}

std::vector<std::string> end_marked(const std::vector<std::string>& marks) {
  if (marks.empty()) return {};
  MarkedProcesses marked(marks, getpid());
  std::vector<std::string> survivors;
  for (const auto& process : base::end_processes([&] { return marked.find(); }, time_to_end)) {
    survivors.push_back(describe_process(process.pid, process.name) + ", in state " +
                        living_thread(process, "/proc").state);
  }
  return survivors;
}

}  // namespace assay::node

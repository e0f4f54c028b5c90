#pragma once

#include <unistd.h>

#include <string>
#include <vector>

#include <fmt/format.h>

#include "node/probe/snapshot.hpp"
#include "support/temp_dir.hpp"

namespace assay::test {

/// A process or one of its threads. Times are in ticks, of which a second has 100.
struct Task {
  pid_t pid = 0;
  std::string name = "app";
  pid_t parent = 1;
  char state = 'S';
  int ticks = 0;
  int reaped = 0;
  int cpu = 0;
  std::string allowed = "0-7";
  int switches = 0;
  int start = 1;
  uid_t user = 1000;
  bool kernel = false;
};

/// A /proc and a /sys, seen from process 20 of user 1000, below 10 and 1, on CPUs 0-3 of 8.
class WrittenNode {
 public:
  TempDir dir;
  node::Viewpoint from{.proc = dir / "proc",
                       .sys = dir / "sys",
                       .self = 20,
                       .user = 1000,
                       .cpus = base::IdSet::parse("0-3").value()};

  WrittenNode() {
    put({.pid = 1, .name = "init", .parent = 0});
    put({.pid = 10, .name = "slurmstepd"});
    put({.pid = 20, .name = "assay-node", .parent = 10, .user = 1000});
  }

  void put(const Task& process, std::vector<Task> threads = {}) const {
    remove(process.pid);
    if (threads.empty()) threads = {process};
    const std::string folder = fmt::format("proc/{}/", process.pid);
    write_task(folder, process, threads.size());
    for (const Task& thread : threads) {
      write_task(fmt::format("{}task/{}/", folder, thread.pid), thread, threads.size());
    }
  }

  void remove(pid_t pid) const { std::filesystem::remove_all(from.proc / std::to_string(pid)); }

  /// A second after the one before.
  void sample() {
    window_.push_back(take_snapshot(from, window_.empty() ? nullptr : &window_.front()));
    window_.back().time = base::Seconds(window_.size());
  }

  /// Takes a last sample, and judges all of them.
  std::vector<std::string> problems(const node::HealthLimits& limits = {}) {
    sample();
    std::vector<std::string> texts;
    for (const node::Problem& problem : judge(window_, limits)) texts.push_back(problem.text);
    window_.clear();
    return texts;
  }

 private:
  void write_task(const std::string& folder, const Task& task, std::size_t threads) const {
    dir.write(folder + "stat",
              fmt::format("{} ({}) {} {} 0 0 0 -1 {} 0 0 0 0 {} 0 {} 0 20 0 {} 0 {} "
                          "0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 17 {} 0 0\n",
                          task.pid, task.name, task.state, task.parent, task.kernel ? 0x200000 : 0,
                          task.ticks, task.reaped, threads, task.start, task.cpu));
    dir.write(folder + "status",
              fmt::format("Uid:\t{0}\t{0}\t{0}\t{0}\nCpus_allowed_list:\t{1}\n"
                          "voluntary_ctxt_switches:\t{2}\nnonvoluntary_ctxt_switches:\t4\n",
                          task.user, task.allowed, task.switches));
  }

  std::vector<node::Snapshot> window_;
};

}  // namespace assay::test

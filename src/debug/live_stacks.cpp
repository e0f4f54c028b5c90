#include "debug/live_stacks.hpp"

#include <algorithm>
#include <cerrno>
#include <set>

#include <fmt/format.h>

#include "base/console.hpp"
#include "base/file.hpp"
#include "base/supervise.hpp"
#include "base/temp_folder.hpp"
#include "base/text.hpp"
#include "cluster/query.hpp"
#include "launch/registry.hpp"

namespace assay::debug {
namespace {

// For the list of whom to sample. The nodes see a launch's records, even where they see no home
// folder. The name is hidden from those who read the records.
std::unique_ptr<base::TempFolder> question_folder(const LiveJob& job) {
  const std::filesystem::path parent = job.records.empty() ? launch::state_folder() : job.records;
  if (job.records.empty()) base::make_folder(parent);
  if (auto folder = base::TempFolder::make(parent / ".stacks-")) return folder;
  if (errno != ENOENT) throw base::system_error("cannot make a folder in " + parent.string());
  throw base::Error(base::Exit::failed, job.title + " ended before it could be sampled",
                    "try again while a run is under way");
}

base::IdSet ranks_asked_for(const LiveJob& job, const StackQuestion& question) {
  base::IdSet all;
  all.add(0, job.table.size() - 1);
  if (!question.ranks) return all;
  if (const int last = question.ranks->ranges().back().second; !all.contains(last)) {
    throw base::usage_error(fmt::format("{} has no rank {}", job.title, last),
                            "choose among " + base::describe_ids("rank", all));
  }
  return *question.ranks;
}

// An absent rank's pid may be another process's by now.
base::Command sampling_command(const LiveJob& job, const base::IdSet& ranks,
                               const std::filesystem::path& folder) {
  std::vector<node::StackTarget> targets;
  std::set<std::string_view> wanted;
  job.table.for_each([&](const proctable::Process& process) {
    if (!ranks.contains(process.rank) || job.absent.contains(process.rank)) return;
    targets.push_back({process.rank, job.node_of(std::string(process.host)), process.pid,
                       job.start_ticks.at(static_cast<std::size_t>(process.rank))});
    wanted.insert(process.host);
  });
  if (targets.empty()) {
    throw base::Error(base::Exit::failed,
                      "there is no live process for " + base::describe_ids("rank", ranks),
                      "`assay ps` lists the ranks that have one");
  }
  std::vector<std::string> hosts = job.table.hosts();
  std::erase_if(hosts, [&](const std::string& host) { return !wanted.contains(host); });
  return job.on_hosts(hosts, node::ask_for_stacks(targets, folder));
}

}  // namespace

MergedStacks live_stacks(const LiveJob& job, const StackQuestion& question) {
  const base::IdSet ranks = ranks_asked_for(job, question);
  const auto folder = question_folder(job);
  const base::Captured reply =
      base::capture(sampling_command(job, ranks, folder->path()),
                    {.timeout = question.wait, .input = base::Input::idle_pipe});
  const bool late = reply.ending.timed_out;
  const std::string trouble = late ? "the time ran out" : cluster::last_words({.err = reply.err});

  StackMerger merger(question.detail);
  bool answered = false;
  for (node::RankStack& stack : node::parse_stacks(reply.out)) {
    if (!ranks.contains(stack.rank)) continue;
    stack.host = job.table.at(stack.rank).host;
    merger.add(stack);
    answered = true;
  }
  if (!answered) {
    throw base::Error(base::Exit::failed,
                      fmt::format("no node of {} answered: {}", job.title, trouble),
                      late ? "raise --wait, and check that the nodes are up"
                           : "check that the job still runs, and that its nodes see Assay and " +
                                 folder->path().parent_path().string());
  }
  bool unheard = false;
  job.table.for_each([&](const proctable::Process& process) {
    if (!ranks.contains(process.rank) || merger.has(process.rank)) return;
    const bool absent = job.absent.contains(process.rank);
    unheard = unheard || !absent;
    merger.add(
        {.rank = process.rank,
         .host = std::string(process.host),
         .why_not = absent ? "it has ended, or its node is silent" : "no answer from the node"});
  });
  if (unheard) base::warn("not every node answered: " + trouble);
  return merger.merged();
}

std::vector<std::string> live_stack_commands(const LiveJob& job, const StackQuestion& question) {
  const base::IdSet ranks = ranks_asked_for(job, question);
  const auto folder = question_folder(job);
  const std::string command = base::to_shell(sampling_command(job, ranks, folder->path()));
  const std::string place = base::quote(folder->path().string());
  std::vector<std::string> lines;
  for (const auto& file : std::filesystem::directory_iterator(folder->path())) {
    lines.push_back(fmt::format("printf %s {} >{}", base::quote(base::read_file(file.path())),
                                base::quote(file.path().string())));
  }
  std::ranges::sort(lines);
  lines.insert(lines.begin(), "mkdir " + place);
  base::append(lines, {command, "rm -r " + place});
  return lines;
}

}  // namespace assay::debug

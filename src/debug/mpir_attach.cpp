#include <unistd.h>

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "base/console.hpp"
#include "base/error.hpp"
#include "base/signals.hpp"
#include "base/supervise.hpp"
#include "base/text.hpp"
#include "cluster/query.hpp"
#include "debug/mpir.hpp"
#include "debug/mpir_session.hpp"

namespace assay::debug {
namespace {

// Asking costs a step on the job's nodes; reading a launch's records costs as they are long.
base::Seconds pause_after_look(const LiveJob& job, base::Seconds took) {
  return job.records.empty() ? base::Seconds(60) : std::max(base::Seconds(0.2), took * 20);
}

void refuse_launch_flags(const base::Layer& flags) {
  for (const auto& [name, values] : flags) {
    const bool applies = name == "rank" || name == "gdb" || name == "gdb-arg" ||
                         base::find_option(live_job_options(), name) != nullptr;
    if (applies) continue;
    throw base::usage_error("--" + name + " is for a launch, but there is no program to launch",
                            "write: assay debug FLAGS -- ./app; to choose one rank, use --rank");
  }
}

// A table with a pid that is no longer its rank's would send the tool to a stranger.
void require_every_rank(const LiveJob& job) {
  if (job.absent.empty()) return;
  throw base::Error(base::Exit::failed,
                    fmt::format("{} of {} ended or could not be reached, and MPIR has no way to "
                                "leave a rank out",
                                base::describe_ids("rank", job.absent), job.title),
                    "open one of the others with --rank, or see them all with `assay stacks`");
}

// One rank's word is enough for a comparison to void the run.
void announce_tool(const LiveJob& job) {
  const proctable::Process first = job.table.at(0);
  const base::Captured reply = base::capture(
      job.on_hosts({std::string(first.host)},
                   {base::helper_program("assay-rank"), "--expect-debugger",
                    std::to_string(first.pid), std::to_string(job.start_ticks.at(0))}),
      {.timeout = base::Seconds(20), .input = base::Input::idle_pipe});
  if (reply.ending.succeeded()) return;
  base::warn(fmt::format("{} may count the time in the debugger as the program's own: {}",
                         job.title, cluster::last_words({.err = reply.err})));
}

void serve_tool(const LiveJob& job, const std::function<bool()>& still_runs) {
  publish_table(job.table);
  admit_tools();
  const bool started_by_tool = is_traced();
  if (!started_by_tool) {
    base::note(
        fmt::format("Attach a tool to process {} on {}, which stands for {} ({}). Ctrl-C "
                    "leaves the job running.",
                    getpid(), base::host_name(), job.title,
                    base::counted(static_cast<std::size_t>(job.table.size()), "rank")));
  }
  bool announced = tool_has_announced_itself();
  announce_spawned();
  auto looked = base::Clock::now();
  for (base::Seconds pause = pause_after_look(job, {}); !started_by_tool || is_traced();) {
    if (const auto begin = base::Clock::now(); begin - looked > pause) {
      if (!still_runs()) return;
      looked = base::Clock::now();
      pause = pause_after_look(job, looked - begin);
    }
    const bool was_announced = std::exchange(announced, tool_has_announced_itself());
    if (announced && !was_announced) announce_spawned();
    base::pause_for(base::Seconds(0.1));
  }
}

}  // namespace

Attached attach_session(const Session& session, const base::Layer& flags,
                        const std::filesystem::path& folder) {
  refuse_launch_flags(flags);
  const auto options = live_job_options();
  const base::Settings settings{
      {flags, base::variable_layer(options), base::default_layer(options)}};
  const LiveJob job = find_live_job(settings, folder);
  if (session.rank) return {job.table.size(), run_gdb(session, job, false)};
  require_every_rank(job);
  if (job.is_ours) announce_tool(job);
  const auto still_runs = [&] {
    // A bare command could find several by now, so our own launch is watched by its records alone.
    if (!job.records.empty()) {
      const auto now = launched_job(job.records, job.table.size(), {});
      return now && now->absent.empty();
    }
    try {
      const LiveJob now = find_live_job(settings, folder);
      return now.absent.empty() && now.start_ticks == job.start_ticks;
    } catch (const base::Error& error) {
      if (base::is_stop(error)) throw;
      base::note(error.what());
      return false;
    }
  };
  try {
    serve_tool(job, still_runs);
  } catch (const base::Error& error) {
    if (!base::is_stop(error)) throw;
    throw base::Error(error.exit(), error.what(), "nothing: " + job.title + " goes on");
  }
  return {job.table.size()};
}

}  // namespace assay::debug

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <thread>

#include <fmt/format.h>

#include "base/console.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "base/waiting.hpp"
#include "debug/mpir.hpp"
#include "debug/mpir_session.hpp"
#include "node/rank/hold.hpp"

namespace assay::debug {
namespace {

// Tells the held ranks what to do. Unless they were released, they end without having run.
class HeldRanks {
 public:
  explicit HeldRanks(std::filesystem::path records) : records_(std::move(records)) {}
  HeldRanks(const HeldRanks&) = delete;
  HeldRanks& operator=(const HeldRanks&) = delete;
  ~HeldRanks() {
    if (!are_released())
      base::Descriptor(creat((records_ / rank::abandon_name).c_str(), 0600)).close();
  }

  void release() const { base::File(records_ / rank::release_name, O_WRONLY | O_CREAT).sync(); }
  bool are_released() const { return access((records_ / rank::release_name).c_str(), F_OK) == 0; }

 private:
  std::filesystem::path records_;
};

bool launch_is_over(pid_t launcher) {
  return base::has_exited(launcher) || base::stop_is_pending();
}

// Nothing if the launch has failed, which its outcome will explain.
std::optional<LiveJob> await_held_ranks(const launch::Request& request, pid_t launcher) {
  // The ranks keep to these limits themselves. A minute more, and the launcher is what hangs.
  const base::Seconds longest = request.hold.value().limit;
  const base::Seconds limit =
      std::min(request.timeout.value_or(longest), longest) + base::Seconds(60);
  const auto begin = base::Clock::now();
  while (!launch_is_over(launcher)) {
    auto job = launched_job(request.records, request.plan.value().ranks(), request.target);
    if (job) return job;
    const base::Seconds waited = base::Clock::now() - begin;
    if (waited > limit) {
      throw base::Error(base::Exit::timed_out, "the launcher did not start every rank in time",
                        "see what it printed, or raise --timeout and --hold");
    }
    std::this_thread::sleep_for(std::clamp(waited / 10, base::Seconds(0.01), base::Seconds(1)));
  }
  return std::nullopt;
}

void warn_of_a_wrapper(const Session& session, const proctable::Table& table) {
  constexpr std::array wrappers{"sh",   "dash", "bash",    "zsh",     "ksh", "csh",
                                "tcsh", "env",  "numactl", "taskset", "time"};
  const std::string name = std::filesystem::path(table.at(0).executable).filename();
  if (!session.program.empty() || std::ranges::count(wrappers, name) == 0) return;
  base::warn(fmt::format(
      "what is held is {}; to hold the program that it starts, name that with --program", name));
}

// False if the launch ended first.
bool await_tool(const Session& session, pid_t launcher) {
  admit_tools();
  base::note(fmt::format("Attach a tool to process {} on {}, and have it set MPIR_being_debugged.",
                         getpid(), base::host_name()));
  const auto begin = base::Clock::now();
  while (!tool_has_announced_itself()) {
    if (launch_is_over(launcher)) return false;
    if (base::Clock::now() - begin >= session.hold) {
      base::warn("no tool came within --hold, so the ranks go on");
      break;
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
  return true;
}

void hand_over(const Session& session, const launch::Request& request, pid_t launcher) {
  const HeldRanks held(request.records);
  const std::optional<LiveJob> job = await_held_ranks(request, launcher);
  if (!job) return;
  if (!job->absent.empty()) {
    throw base::Error(base::Exit::failed,
                      base::describe_ids("rank", job->absent) + " ended before all ranks were held",
                      "see what the launcher printed, or raise --hold");
  }
  warn_of_a_wrapper(session, job->table);
  publish_table(job->table);
  base::note(base::counted(static_cast<std::size_t>(job->table.size()), "rank") +
             " held before main.");
  if (session.rank) {
    const int status = run_gdb(session, *job, true);
    if (base::stop_is_pending()) return;
    if (status != 0 && !held.are_released()) {
      throw base::Error(base::Exit::failed,
                        fmt::format("gdb did not attach to rank {}: it ended with status {}",
                                    session.rank->text, status),
                        "see the message above; the ranks have ended without running");
    }
  } else {
    if (session.waits && !await_tool(session, launcher)) return;
    if (!session.waits && !is_traced())
      base::note("No tool is attached, so they go on; --wait would keep them for one.");
    announce_spawned();
  }
  held.release();
}

}  // namespace

launch::Hold hold_for(const Session& session, int ranks) {
  if (session.rank) std::ignore = chosen_rank(session, ranks);
  return {.limit = session.hold,
          .program = session.program,
          .keeps_terminal = session.rank.has_value(),
          .while_held = [&session](const launch::Request& request, pid_t launcher) {
            hand_over(session, request, launcher);
          }};
}

}  // namespace assay::debug

#include "launch/last_stacks.hpp"

#include <map>

#include "base/command.hpp"
#include "base/file.hpp"
#include "base/text.hpp"
#include "node/rank/last_stack.hpp"
#include "node/rank/program.hpp"
#include "node/rank/records.hpp"
#include "node/rank/stack_request.hpp"

namespace assay::launch {
namespace {

std::optional<int> rank_in_environment(pid_t pid) {
  base::Variables variables =
      base::parse_environ(base::read_if_present("/proc/" + std::to_string(pid) + "/environ"));
  for (const char* name : {"OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMIX_RANK"}) {
    if (const auto& value = variables[name]) return base::to_number<int>(*value);
  }
  return std::nullopt;
}

std::vector<node::RankStack> stacks_below(pid_t command) {
  const auto root = base::process_info(command);
  if (!root) return {};
  const auto processes = base::all_processes();
  std::map<int, base::ProcessInfo> programs;
  for (const base::ProcessInfo& program : rank::mpi_programs_below(processes, *root)) {
    const auto number = rank_in_environment(program.pid);
    if (number && *number >= 0) programs.try_emplace(*number, program);
  }
  if (programs.size() < 2) programs = {{0, rank::program_below(processes, *root)}};
  std::map<int, rank::Capture> captures;
  for (const auto& [number, program] : programs) captures[number] = rank::capture_stack(program);
  const auto deadline = base::Clock::now() + rank::time_to_unwind;
  std::vector<node::RankStack> stacks;
  stacks.reserve(captures.size());
  for (const auto& [number, capture] : captures) {
    stacks.push_back(stack_of(number, rank::stack_record(capture, deadline)));
  }
  return stacks;
}

}  // namespace

node::RankStack stack_of(int rank, std::string_view body) {
  node::RankStack stack{.rank = rank};
  rank::for_each_field(body, [&](std::string_view name, std::string_view value) {
    if (name == "host") stack.host = base::printable(value);
    if (name == "pid") stack.pid = base::to_number<pid_t>(value).value_or(0);
    if (name == "why_not") stack.why_not = base::printable(value);
    if (name == "state") stack.state = base::printable(value);
    if (name == "wait_channel") stack.wait_channel = base::printable(value);
    if (name != "frame") return;
    auto parts = base::split(value, '\t');
    parts.resize(3);
    stack.frames.push_back(
        {base::printable(parts[0]), base::printable(parts[1]), base::printable(parts[2])});
  });
  return stack;
}

base::Ending supervise_with_stacks(const base::Command& command, base::Supervision how,
                                   std::vector<node::RankStack>& stacks) {
  bool sampled = false;
  how.on_nudge = [&](pid_t /*pid*/) { sampled = rank::answer_request() || sampled; };
  how.on_timeout = [&](pid_t pid) { stacks = stacks_below(pid); };
  base::Ending ending = base::supervise(command, how);
  // A sample spoils a run's times, but does not excuse a hang.
  if (sampled && !ending.timed_out) ending.suspended = true;
  return ending;
}

}  // namespace assay::launch

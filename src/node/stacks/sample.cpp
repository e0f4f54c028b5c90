#include "node/stacks/sample.hpp"

#include <algorithm>
#include <future>

#include "base/text.hpp"
#include "node/rank/program_below.hpp"
#include "node/rank/stack_request.hpp"
#include "node/stacks/unwind.hpp"

namespace assay::stacks {
namespace {

rank::Capture capture_target(const node::StackTarget& target,
                             const std::vector<base::ProcessInfo>& processes) {
  const auto root = base::process_info(target.pid);
  if (!root || root->start_ticks != target.start_ticks) {
    return {.pid = target.pid, .why_not = rank::why_ended};
  }
  const base::ProcessInfo program = rank::program_below(processes, *root);
  if (auto capture = rank::request_capture(program)) return std::move(*capture);
  return rank::capture_stack(program);
}

}  // namespace

std::vector<node::RankStack> sample(const std::vector<node::StackTarget>& targets) {
  const std::vector<base::ProcessInfo> processes = base::all_processes();
  std::vector<std::future<rank::Capture>> captures;
  captures.reserve(targets.size());
  for (const node::StackTarget& target : targets) {
    // Deferred only where no more threads can be had.
    captures.push_back(std::async(std::launch::async | std::launch::deferred,
                                  [&] { return capture_target(target, processes); }));
  }
  // Unwinding must not take the CPU from a tracer that is holding a rank.
  for (const auto& capture : captures) capture.wait();
  Symbols symbols;
  std::vector<node::RankStack> stacks;
  for (std::size_t i = 0; i < targets.size(); ++i) {
    const rank::Capture capture = captures[i].get();
    stacks.push_back({.rank = targets[i].rank,
                      .host = targets[i].host,
                      .pid = capture.pid,
                      .why_not = capture.why_not,
                      .state = capture.state,
                      .wait_channel = base::printable(capture.wait_channel)});
    if (capture.why_not.empty()) stacks.back().frames = unwind(capture, symbols);
  }
  return stacks;
}

}  // namespace assay::stacks

#include "launch/survey.hpp"

#include "base/console.hpp"
#include "base/text.hpp"
#include "cluster/query.hpp"

namespace assay::launch {

Survey survey(cluster::Scheduler& scheduler, const std::string& job, const std::string& mark,
              const std::vector<std::string>& hosts, const node::Question& question, bool echo) {
  if (hosts.empty()) return {};
  const cluster::Step step{
      .job = job, .name = mark + "-probe", .hosts = hosts, .nodes = static_cast<int>(hosts.size())};
  std::vector<std::string> argv{base::helper_program("assay-node")};
  base::append(argv, node::to_arguments(question));
  const base::Command command = scheduler.probe_command(step, argv);
  if (echo) base::echo(command);
  const base::Captured reply =
      base::capture(command, {.timeout = base::Seconds(40 + 0.02 * step.nodes),
                              .input = base::Input::idle_pipe,
                              .interruptible = question.end_marks.empty(),
                              .before_kill = [&] { scheduler.end_steps(job, step.name); }});
  return {node::parse_answers(reply.out),
          reply.ending.timed_out ? "the probe timed out" : cluster::last_words({.err = reply.err})};
}

}  // namespace assay::launch

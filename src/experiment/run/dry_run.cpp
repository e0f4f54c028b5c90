#include "experiment/run/dry_run.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "base/text.hpp"
#include "experiment/run/live_runner.hpp"
#include "launch/local_node.hpp"
#include "launch/rehearsal.hpp"

namespace assay::experiment {
namespace {

std::vector<std::string> lines_of_arm(const ArmSpec& arm, const launch::Program& program,
                                      const launch::Request& request) {
  std::vector<std::string> lines;
  if (!arm.prepare.empty()) lines.push_back(base::to_shell(hook_command(program, arm.prepare)));
  lines.push_back(base::to_shell(launch::launch_command(program, request)));
  if (!arm.cleanup.empty()) lines.push_back(base::to_shell(hook_command(program, arm.cleanup)));
  if (arm.setup.empty()) return lines;
  return {fmt::format("(cd {0} && eval {1} && cd {0} && {2})", base::quote(arm.folder.string()),
                      base::quote(arm.setup), base::join(lines, " && "))};
}

launch::Rehearsal rehearse_scale(const Spec& spec, const ReadyArms& arms, const Scale& scale,
                                 cluster::Scheduler& scheduler) {
  placement::Request request = placement_request(spec, scale, 0);
  if (std::ranges::count(spec.arms, placement::Bind::core, &ArmSpec::bind) > 0)
    request.bind = placement::Bind::core;
  const bool needs_slots = std::ranges::any_of(arms.programs, [](const launch::Program& program) {
    return program.launcher == launch::Launcher::mpirun &&
           program.mpi->family == launch::MpiFamily::openmpi;
  });
  launch::check_cluster(scheduler, spec.where, {request});
  return launch::rehearse(scheduler, spec.where, scale.nodes, request, needs_slots);
}

}  // namespace

std::vector<std::string> dry_run(const Spec& spec) {
  const Meter checks_the_patterns(spec);
  const auto scheduler = cluster::make_scheduler(spec.where);
  const auto here = !scheduler && spec.has_ranks ? std::vector{launch::local_node()}
                                                 : std::vector<placement::NodeShape>();
  const ReadyArms arms = make_arms_ready(spec);
  std::vector<std::string> lines;
  for (const Scale& scale : spec.scales) {
    const launch::Rehearsal rehearsal = scheduler ? rehearse_scale(spec, arms, scale, *scheduler)
                                                  : launch::Rehearsal{.target = {&spec.where}};
    base::append(lines, rehearsal.before);
    for (std::size_t index = 0; index < spec.arms.size(); ++index) {
      const ArmSpec& arm = spec.arms[index];
      const launch::Request request{
          .plan = scheduler
                      ? placement::Plan{scale.nodes, scale.ranks / scale.nodes, spec.cpus_per_rank}
                      : plan_for(spec, scale, index, here),
          .target = rehearsal.target,
          .timeout = spec.timeout,
          .records = std::filesystem::absolute(results_folder(spec)) / "live" /
                     fmt::format("{}-{}", folder_name(scale), arm.name),
          .cpus = arm.bind == placement::Bind::core ? rehearsal.cpus : ""};
      base::append(lines, lines_of_arm(arm, arms.programs[index], request));
    }
    base::append(lines, rehearsal.after);
  }
  return lines;
}

}  // namespace assay::experiment

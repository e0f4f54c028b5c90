#include "experiment/run/dry_run.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "apps/shard/shard.hpp"
#include "apps/study/programs.hpp"
#include "apps/study/study.hpp"
#include "apps/study/view.hpp"
#include "base/console.hpp"
#include "base/secrets.hpp"
#include "base/text.hpp"
#include "experiment/run/live_runner.hpp"
#include "experiment/store/record_names.hpp"
#include "report/json.hpp"

namespace assay::apps::study {
namespace {

struct PointLines {
  std::vector<std::string> all;
  std::string measured;
};

PointLines lines_of_point(const Plan& plan, const experiment::ReadyArms& programs,
                          std::size_t point, cluster::Scheduler* scheduler) {
  const experiment::Spec& spec = plan.spec;
  const experiment::ArmSpec& arm = spec.arms.at(0);
  const Problem& problem = plan.problems[point];
  const std::string name = experiment::folder_name(spec.scales[point]);
  const auto study = absolute(folder_of(plan)).lexically_normal();
  const auto folder = study / name / "dry-run";
  const launch::Rehearsal rehearsal = experiment::rehearse_scale(spec, programs, point, scheduler);

  PointLines lines;
  const std::vector<Stage> stages = describe_run(plan.app, problem, folder, lines.all);
  base::append(lines.all, rehearsal.before);
  for (std::size_t index = 0; index < stages.size(); ++index) {
    launch::Request request{.plan = experiment::imagined_plan(spec, point, 0),
                            .target = rehearsal.target,
                            .timeout = spec.timeout,
                            .records = study / "live" / fmt::format("{}-{}", name, index + 1),
                            .cpus = arm.bind == placement::Bind::core ? rehearsal.cpus : ""};
    request.gpus = rehearsal.gpus;
    // Whoever pastes the line wants to see what the program prints.
    request.attached = launch::Attachment{.has_input = false};
    lines.measured = base::to_shell(launch::launch_command(
        program_for(plan, programs, problem, index, stages[index], folder), request));
    if (!arm.setup.empty()) {
      lines.measured = fmt::format("(cd {} && eval {} && {})", base::quote(arm.folder.string()),
                                   base::quote(base::masked(arm.setup)), lines.measured);
    }
    lines.all.push_back(lines.measured);
  }
  base::append(lines.all, rehearsal.after);
  return lines;
}

}  // namespace

std::string dry_run(const Plan& plan, bool json) {
  const auto scheduler = cluster::make_scheduler(plan.spec.where);
  const experiment::ReadyArms programs = make_programs_ready(plan);
  const Stored stored{.header = header_of(plan),
                      .start = {plan.repeats, plan.threshold, plan.spec.design.confidence}};
  const Analysis analysis = analyse(stored);
  for (const std::string& warning : analysis.warnings) base::warn(warning);

  nlohmann::ordered_json object = plan_json(stored);
  object["warnings"] = analysis.warnings;
  std::vector<std::string> all;
  std::string text;
  for (std::size_t index = 0; index < plan.problems.size(); ++index) {
    const Point& point = stored.header.points[index];
    const placement::Resources resources = plan.spec.fits[index].fit.resources;
    const bool imagined = resources == placement::Resources::hypothetical;
    if (imagined) {
      base::warn(experiment::folder_name(point.scale) +
                 " is HYPOTHETICAL: it is more than there is, so a real run would refuse it");
    }
    const PointLines lines = lines_of_point(plan, programs, index, scheduler.get());
    object["points"][index].update(
        {{"resources", experiment::spelling_of(resources, placement::resources_names)},
         {"command", lines.measured},
         {"commands", lines.all},
         {"decks", plan.problems[index].decks}});
    base::append(all, lines.all);
    std::string title = name_of(point) + (point.size.empty() ? "" : ": " + point.size);
    std::ranges::replace(title, '\n', ' ');
    text += fmt::format("# {}\n{}\n", base::printable(title), base::join(lines.all, "\n"));
  }
  object["commands"] = all;
  return json ? report::json_text(object) : text;
}

}  // namespace assay::apps::study

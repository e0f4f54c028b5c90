// A study's runs: their problems, and how their answers are judged.

#include "experiment/spec/workload.hpp"

#include <algorithm>

#include "apps/catalogue/needs.hpp"
#include "apps/shard/shard.hpp"
#include "apps/study/plan.hpp"

namespace assay::apps::study {
namespace {

using experiment::Role;

class Points : public experiment::Workload {
 public:
  explicit Points(Plan plan) : plan_(std::move(plan)) {}

  std::vector<Step> lay_out(const Place& place) const override {
    return steps_of(place, lay_out_run(plan_.app, plan_.problems[place.scale], place.folder));
  }

  std::vector<Step> describe(const Place& place, std::vector<std::string>& lines) const override {
    return steps_of(place,
                    describe_run(plan_.app, plan_.problems[place.scale], place.folder, lines));
  }

  std::optional<Finding> judge(const Place& place, const Ending& ending,
                               const experiment::History& history) override {
    const Problem& problem = plan_.problems[place.scale];
    // The program's own figure outlives a rank that the launcher ended; the slowest rank's time
    // does not.
    if (ending.cut_short && !problem.rules.merit) return std::nullopt;
    Finding finding{
        judge_run(plan_.app, problem, {place.folder, ending.output, ending.seconds, ending.status}),
        plan_.app.merit.unit};
    Judgement& run = finding.judgement;
    if (run.state == CheckState::failed && ending.status != 0) return std::nullopt;
    if (!run.value) return finding;
    if (ending.loaded_mpi) finding.caveat = caveat_of(problem, *ending.loaded_mpi, *run.value);
    if (has_one_answer()) hold_against_reference(history.study.value(), place.scale, run);
    return finding;
  }

  // Only an absolute path in an argument reaches beyond a run's own folder.
  std::optional<Files> files() const override {
    Files files{{plan_.app.file, Role::dependency}};
    const auto add_named = [&](const std::vector<std::string>& words) {
      for (const std::string& word : words) {
        const std::string path = word.starts_with('/') ? word : word.substr(word.find('=') + 1);
        if (path.starts_with('/')) files.emplace_back(path, Role::argument);
      }
    };
    for (const Problem& problem : plan_.problems) {
      require_files(plan_.app, problem);
      for (const auto& [name, path] : problem.links) files.emplace_back(path, Role::dependency);
      check_sliced_inputs(problem);
      for (const Stage& stage : problem.stages) add_named(stage.argv);
      for (const Check& check : problem.rules.checks) add_named(check.command);
    }
    return files;
  }

  // The points of a weak study solve different problems.
  bool has_one_answer() const override {
    const auto has_such_a_check = [](const Problem& problem) {
      return std::ranges::count(problem.rules.checks, CheckKind::agrees, &Check::kind) > 0;
    };
    return plan_.choice.mode != Mode::weak && std::ranges::any_of(plan_.problems, has_such_a_check);
  }

 private:
  // `stages` are the problem's, or what starts those on ranks that run apart.
  std::vector<Step> steps_of(const Place& place, const std::vector<Stage>& stages) const {
    std::vector<Step> steps;
    for (const Stage& stage : stages) {
      const std::string& name = plan_.problems[place.scale].stages.at(steps.size()).argv.at(0);
      const auto program = std::ranges::find(plan_.programs, name) - plan_.programs.begin();
      steps.push_back({stage.argv, stage.variables, static_cast<std::size_t>(program)});
      std::string& path = steps.back().argv.at(0);
      if (path.find('/') != std::string::npos)
        path = (plan_.spec.arms.at(0).folder / path).lexically_normal();
    }
    return steps;
  }

  // What a good run that was watched shows of its figure.
  std::optional<std::string> caveat_of(const Problem& problem, bool has_mpi, double value) const {
    constexpr double dwarfs_mpi_start = 10;
    if (plan_.app.runs_apart()) return std::nullopt;
    if (!has_mpi && problem.ranks > 1) {
      return "no rank was seen to load an MPI library; unless it is linked statically, the ranks "
             "are replicas, and this is not scaling";
    }
    if (has_mpi && !problem.rules.merit && plan_.choice.mode != Mode::smoke &&
        value < dwarfs_mpi_start) {
      return "the elapsed time includes MPI's start-up, which distorts the efficiency of so short "
             "a "
             "run; raise --size, or give the entry's merit a pattern";
    }
    return std::nullopt;
  }

  void hold_against_reference(const experiment::study::Study& study, std::size_t point,
                              Judgement& run) const {
    if (const auto* reference = reference_run(study)) {
      Judgement held =
          against(run, plan_.problems[point].rules, reference->judgement.answers,
                  "the first run on " + name_of(study.header.points[reference->point]));
      // That a point agrees with itself proves nothing, but that it does not is a fault.
      if (reference->point != point || !held.value) {
        run = std::move(held);
        return;
      }
    }
    if (run.state == CheckState::unchecked)
      run.why = "the other points are held against its answer, which nothing proves";
  }

  Plan plan_;
};

}  // namespace

std::shared_ptr<experiment::Workload> workload_of(const Plan& plan) {
  return std::make_shared<Points>(plan);
}

}  // namespace assay::apps::study

#include "apps/study/turns.hpp"

#include <algorithm>
#include <map>

#include <fmt/format.h>

#include "apps/study/analysis.hpp"
#include "base/console.hpp"
#include "experiment/run/loop.hpp"
#include "experiment/run/progress.hpp"
#include "experiment/store/record_names.hpp"
#include "report/numbers.hpp"

namespace assay::apps::study {
namespace {

constexpr int most_voids = 5;

// The first good run, which is one of the smallest point that can run at all.
const Run* reference_run(const Stored& stored) {
  const auto found = std::ranges::find_if(stored.runs, &Run::is_good);
  return found == stored.runs.end() ? nullptr : &*found;
}

// The points of a weak study solve different problems.
bool must_agree(const Plan& plan) {
  const auto has_such_a_check = [](const Problem& problem) {
    return std::ranges::count(problem.rules.checks, CheckKind::agrees, &Check::kind) > 0;
  };
  return plan.choice.mode != Mode::weak && std::ranges::any_of(plan.problems, has_such_a_check);
}

void hold_against_reference(const Plan& plan, const Stored& stored, Run& run) {
  const Run* reference = reference_run(stored);
  if (!must_agree(plan) || !run.is_good()) return;
  if (reference != nullptr) {
    Judgement held =
        against(run.judgement, plan.problems[run.point].rules, reference->judgement.answers,
                "the first run on " + name_of(stored.header.points[reference->point]));
    // That a point agrees with itself proves nothing, but that it does not is a fault.
    if (reference->point != run.point || !held.value) {
      run.judgement = std::move(held);
      return;
    }
  }
  if (run.judgement.state == CheckState::unchecked)
    run.judgement.why = "the other points are held against its answer, which nothing proves";
}

class GroupLoop {
 public:
  GroupLoop(const Bench& bench, std::vector<std::size_t> points)
      : bench_(bench), plan_(bench.plan), points_(std::move(points)) {
    for (const Run& run : stored().runs) pace_.add(run.point, base::Seconds(run.seconds));
  }

  void run() {
    std::optional<PointRunner> runner;
    while (const auto point = next_point(stored(), points_, must_agree(plan_))) {
      if (!runner) runner.emplace(bench_, largest());
      const std::vector<std::size_t> runs(warmups_left(*point) + 1, *point);
      if (runner->make_ready(pace_.time_for(runs))) warmups_done_.clear();
      base::show_live_line("running on " + name_of(stored().header.points[*point]));
      auto result = runner->run(*point, warmups_left(*point) > 0);
      if (const Void* broken = std::get_if<Void>(&result)) {
        count_void(broken->cause);
      } else {
        take(std::get<Run>(std::move(result)));
      }
    }
  }

 private:
  const Stored& stored() const { return bench_.recorder.stored(); }

  std::size_t largest() const {
    return std::ranges::max(points_, {},
                            [&](std::size_t point) { return plan_.spec.scales[point].nodes; });
  }

  std::size_t warmups_left(std::size_t point) {
    if (plan_.choice.mode == Mode::smoke) return 0;
    return static_cast<std::size_t>(plan_.spec.warmup - warmups_done_[point]);
  }

  void take(Run run) {
    hold_against_reference(plan_, stored(), run);
    bench_.recorder.run(run);
    announce(run);
    pace_.add(run.point, base::Seconds(run.seconds));
    if (!run.warmup) voids_ = 0;
    if (run.is_good()) {
      if (run.warmup) ++warmups_done_[run.point];
      if (!run.warmup) failures_[run.point] = 0;
    } else if (++failures_[run.point] >= plan_.spec.fail_max) {
      std::erase(points_, run.point);
    }
  }

  void announce(const Run& run) const {
    const Judgement& judgement = run.judgement;
    const std::string state = experiment::spelling_of(judgement.state, check_state_names);
    if (!run.is_good()) {
      base::warn(fmt::format("{}: {}: {}", run.folder, state, judgement.why));
      return;
    }
    base::note(fmt::format("{}: {}, {}{}", run.folder,
                           report::quantity(*judgement.value, plan_.app.merit.unit), state,
                           run.audit.empty() ? "" : "; binding: " + run.audit));
  }

  void count_void(const std::string& cause) {
    bench_.fleets.on_event("a run does not count, and the program is not to blame: " + cause);
    if (++voids_ < most_voids) return;
    throw base::Error(base::Exit::failed,
                      fmt::format("{} runs in a row were cut short: {}", voids_, cause),
                      "run the same command once the machine is in order");
  }

  const Bench& bench_;
  const Plan& plan_;
  std::vector<std::size_t> points_;  // those that have not been given up
  experiment::Pace pace_;
  std::map<std::size_t, int> warmups_done_;  // on the nodes at hand
  std::map<std::size_t, int> failures_;      // since the point's last measured run
  int voids_ = 0;
};

}  // namespace

std::vector<std::vector<std::size_t>> groups_of(const std::vector<experiment::Scale>& scales,
                                                bool nodes_are_held) {
  std::vector<std::vector<std::size_t>> groups;
  for (std::size_t point = 0; point < scales.size(); ++point) {
    if (point == 0 || (!nodes_are_held && scales[point].nodes != scales[point - 1].nodes))
      groups.emplace_back();
    groups.back().push_back(point);
  }
  return groups;
}

std::optional<std::size_t> next_point(const Stored& stored, const std::vector<std::size_t>& points,
                                      bool smallest_first) {
  const std::vector<PointResult> results = tally(stored);
  std::vector<std::size_t> open = points;
  std::erase_if(
      open, [&](std::size_t point) { return !wants_runs(results[point], stored.start.repeats); });
  if (open.empty()) return std::nullopt;
  if (smallest_first && reference_run(stored) == nullptr) return open[0];
  const auto runs_of = [&](std::size_t point) { return results[point].values.size(); };
  const std::size_t round = runs_of(std::ranges::min(open, {}, runs_of));
  const auto order = experiment::coin_order(points, stored.header.seed, points[0], round);
  return *std::ranges::find_if(order, [&](std::size_t point) {
    return runs_of(point) == round && std::ranges::count(open, point) > 0;
  });
}

void take_turns(const Bench& bench) {
  const experiment::Spec& spec = bench.plan.spec;
  for (auto& points : groups_of(spec.scales, bench.fleets.scheduler == nullptr || spec.where.job))
    GroupLoop(bench, std::move(points)).run();
}

}  // namespace assay::apps::study

#include "debug/live_job.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "base/console.hpp"
#include "base/signals.hpp"
#include "cluster/job_id.hpp"
#include "debug/found_ranks.hpp"

namespace assay::debug {
namespace {

constexpr base::Seconds time_to_start{5};

struct JobChoice {
  cluster::Kind kind;
  std::string job;
  std::string step;
};

// Slurm writes a step after a dot.
JobChoice job_choice(const base::Settings& settings, const std::string& job) {
  const std::string id = job.substr(0, job.find('.'));
  bool is_slurm =
      cluster::fits_slurm(id) && (base::find_program("squeue") || !base::find_program("flux"));
  if (const auto kind = settings.find("cluster"); kind && kind->text != "auto") {
    constexpr std::array<std::string_view, 2> names{"slurm", "flux"};
    is_slurm = kind->index_in(names) == 0;
  }
  if (!is_slurm) return {cluster::Kind::flux, job, settings.text("step")};
  return {cluster::Kind::slurm, id, id == job ? settings.text("step") : job.substr(id.size() + 1)};
}

void refuse_several(const std::vector<launch::Start>& starts) {
  if (starts.size() < 2) return;
  std::string text = fmt::format("{} launches are live:", starts.size());
  for (const launch::Start& start : starts) {
    text += fmt::format("\n  --step {}: {} (pid {} on {}, in {})", step_name(start), start.title,
                        start.pid, start.host, start.folder.string());
  }
  throw base::usage_error(text, "choose one with --step, or name its folder");
}

void keep_step(std::vector<launch::Start>& starts, const std::string& step) {
  if (step.empty()) return;
  std::erase_if(starts, [&](const launch::Start& start) { return step_name(start) != step; });
}

// Ranks that are just starting get a moment. After it, some ranks are better than none.
LiveJob look_until_whole(const std::function<Attempt()>& look) {
  const auto end = base::Clock::now() + time_to_start;
  for (base::Seconds pause{0.02};; pause *= 1.5) {
    Attempt attempt = look();
    if (attempt.lack && base::Clock::now() + pause < end) {
      base::pause_for(pause);
      continue;
    }
    if (!attempt.job) throw base::Error(attempt.lack.value());
    for (const std::string& warning : attempt.warnings) base::warn(warning);
    return std::move(*attempt.job);
  }
}

// Assay's own launch is known by its note, even where its ranks lack the job's variables.
LiveJob find_in_job(const base::Settings& settings, const std::string& given) {
  const std::vector<launch::Start> starts = launch::live_starts();
  const auto launches_in_job = [&](const std::string& job, const std::string& step) {
    std::vector<launch::Start> own = starts;
    std::erase_if(own, [&](const launch::Start& start) {
      const auto note = launch::current_launch(start);
      return !note || note->job != job;
    });
    keep_step(own, step);
    refuse_several(own);
    return own;
  };
  const auto named = launches_in_job(given, settings.text("step"));
  if (!named.empty()) return look_until_whole([&] { return look_at_start(named[0]); });
  const JobChoice choice = job_choice(settings, given);
  const cluster::Reach reach = cluster::reach_job(choice.kind, choice.job);
  return look_until_whole([&] {
    const auto own = launches_in_job(reach.job, choice.step);
    return own.empty() ? look_at_job(choice.kind, reach, choice.step, starts)
                       : look_at_start(own[0]);
  });
}

}  // namespace

std::vector<base::OptionGroup> live_job_options() {
  using base::Arity;
  return {{"Which ranks",
           {{"job", Arity::one, "ID", "A running Slurm or Flux job of yours, whoever launched it"},
            {"step", Arity::one, "NAME", "One of several launches, as Assay lists them"},
            {"cluster", Arity::one, "slurm|flux", "Whose job it is (default: as its id looks)"}}}};
}

LiveJob find_live_job(const base::Settings& settings, const std::filesystem::path& folder) {
  const auto job = settings.find("job");
  if (job && !folder.empty()) {
    throw base::usage_error("--job cannot go with " + folder.string(), "name one of the two");
  }
  if (job) return find_in_job(settings, cluster::job_id(*job));
  std::vector<launch::Start> starts = launch::live_starts(folder);
  const std::string step = settings.text("step");
  keep_step(starts, step);
  refuse_several(starts);
  if (starts.empty()) {
    throw base::Error(base::Exit::failed,
                      fmt::format("no launch {}of yours is live{}", step.empty() ? "" : step + " ",
                                  folder.empty() ? "" : " in " + folder.string()),
                      "name a job that Assay did not start with --job; `assay ps DIR` lists a "
                      "finished run");
  }
  return look_until_whole([&] { return look_at_start(starts[0]); });
}

}  // namespace assay::debug

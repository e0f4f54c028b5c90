#include "apps/catalogue/needs.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "cluster/site.hpp"

namespace assay::apps {
namespace {

// The entry beats a variable or a site profile, which speak of no app in particular.
void insist(experiment::Spec& spec, const App& app, const std::string& option,
            const std::string& needed, const std::string& why) {
  base::Layer& flags = spec.settings.layers.at(0);
  if (const auto given = base::Settings{{flags}}.find(option); given && given->text != needed)
    throw given->wrong(fmt::format("will not do: {} {}", app.name, why), "leave it out");
  flags[option] = {{needed, app.file.string()}};
}

}  // namespace

void add_caveat(experiment::ScaleSpec& point, const std::string& text) {
  if (std::ranges::count(point.caveats, text) == 0) point.caveats.push_back(text);
}

void meet_needs(const App& app, experiment::Spec& spec, Choice& choice) {
  const bool gpus = spec.uses_gpus();
  if (app.block_order || (gpus && app.gpu_binding == GpuBinding::global_rank)) {
    insist(spec, app, "order", "block", "needs its ranks to fill one node after another");
    spec.order = placement::Order::block;
  }
  if (gpus && app.gpu_binding != GpuBinding::none) {
    const bool picks = app.gpu_binding != GpuBinding::wrapper;
    insist(spec, app, "gpu-bind", picks ? "all" : "one",
           picks ? "picks its own GPU, so each rank must see all of its node's"
                 : "takes the first GPU that it sees, so each rank must see only its own");
    spec.gpu_bind = picks ? placement::GpuBind::all : placement::GpuBind::one;
  }
  const bool must_be_aware = gpus && app.gpu_aware == GpuAware::required;
  choice.gpus = gpus;
  choice.gpu_aware = must_be_aware || spec.settings.is_on("gpu-aware");
  for (experiment::ScaleSpec& point : spec.fits) {
    if (gpus && app.gpu_binding == GpuBinding::none)
      add_caveat(point, app.name + " binds no GPU, so these results say nothing of the GPUs");
    if (!must_be_aware || point.fit.ranks == 1) continue;
    for (const std::string& caveat :
         cluster::check_site_limits(spec.settings, point.fit.nodes, true, spec.dry_run)) {
      add_caveat(point, caveat);
    }
  }
}

void refuse_own_variables(const App& app, const base::Variables& users, const Stage& stage) {
  for (const auto& [name, value] : stage.variables) {
    if (!users.contains(name) || users.at(name) == value) continue;
    throw base::usage_error(
        fmt::format("--env {} would override what {} sets", name, app.file.string()),
        "leave it out, and use the entry's --set parameters or a copy of the entry");
  }
}

void require_files(const App& app, const Problem& problem) {
  for (const auto& [name, path] : problem.links) {
    if (std::error_code ignored; exists(path, ignored)) continue;
    throw base::usage_error(
        fmt::format("{} needs {} as its {}, which is not there", app.name, path.string(), name),
        fmt::format("`assay apps show {}` lists the parameters that name its inputs", app.name));
  }
  for (const Check& check : problem.rules.checks) {
    if (check.command.empty() || base::find_program(check.command[0])) continue;
    throw base::usage_error(fmt::format("{}: the check '{}' cannot run {}", app.file.string(),
                                        check.name, check.command[0]),
                            "check its path and permissions");
  }
}

void refuse_relative_files(const std::vector<std::string>& extra) {
  for (const std::string& word : extra) {
    const std::filesystem::path path = word.substr(word.find('=') + 1);
    if (std::error_code ignored; path.is_absolute() || !is_regular_file(path, ignored)) continue;
    throw base::usage_error(
        fmt::format("the argument {} names a file here, but each run has a folder of its own",
                    base::quote(word)),
        "write " + base::quote(absolute(path).lexically_normal().string()));
  }
}

}  // namespace assay::apps

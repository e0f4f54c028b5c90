#include "experiment/engine/single/view.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "base/text.hpp"
#include "debug/stack_view.hpp"
#include "report/render.hpp"

namespace assay::experiment {
namespace {

report::Headline resources_headline(const SingleRun& run) {
  const auto counted = [](int count, std::string_view noun) {
    return base::counted(static_cast<std::size_t>(count), noun);
  };
  std::string text = counted(run.plan.ranks(), "rank") + " on " + counted(run.plan.nodes, "node");
  if (run.gpus) text += ", " + counted(*run.gpus, "GPU");
  if (!run.plan.layouts.empty() && !run.plan.layouts[0].cpus.empty()) {
    text += ", " + counted(run.plan.cpus_per_rank, "core") + " a rank";
  }
  if (run.resources == Resources::hypothetical) {
    return {"HYPOTHETICAL resources",
            text + (run.place.empty() ? "" : "; not what " + run.place + " has"),
            report::Tone::open};
  }
  return {run.resources == Resources::actual ? "Actual resources" : "Requested resources",
          text + (run.place.empty() ? "" : " (" + run.place + ")")};
}

report::Headline audit_headline(const launch::Audit& audit) {
  if (audit.mismatch) return {"Binding MISMATCH", *audit.mismatch, report::Tone::bad};
  const bool verified = std::ranges::all_of(
      audit.kinds, [](auto& kind) { return kind.finding == launch::Finding::verified; });
  return {verified ? "Binding verified" : "Binding unverified", launch::summary_of(audit),
          verified ? report::Tone::good : report::Tone::open};
}

report::Document single_run_document(const SingleRun& run, const Likeness& likeness, bool roomy) {
  report::Document document{run.outcome ? "assay run" : "assay run --dry-run",
                            {resources_headline(run)}};
  if (run.audit) document.blocks.emplace_back(audit_headline(*run.audit));
  if (run.app_status.value_or(0) != 0) {
    document.blocks.emplace_back(report::Headline{
        "The program failed", fmt::format("status {}", *run.app_status), report::Tone::bad});
  }
  for (const std::string& warning : run.warnings)
    document.blocks.emplace_back(report::Warning{warning});
  if (!likeness.kinds.empty()) document.blocks.emplace_back(rank_table(run, likeness));
  if (run.stacks) {
    std::ranges::move(debug::stack_blocks("At the time-out", *run.stacks, roomy),
                      std::back_inserter(document.blocks));
  }
  return document;
}

}  // namespace

std::string single_run_text(const SingleRun& run, bool colour) {
  return report::render_text(single_run_document(run, find_likeness(run), false), colour);
}

std::string single_run_html(const SingleRun& run) {
  const Likeness likeness = find_likeness(run);
  report::Document document = single_run_document(run, likeness, true);
  std::ranges::move(node_drawings(likeness), std::back_inserter(document.blocks));
  if (!run.installs.empty()) {
    document.blocks.emplace_back(report::Heading{"Dependencies"});
    document.blocks.emplace_back(report::Facts{{run.installs.begin(), run.installs.end()}});
  }
  if (!run.commands.empty()) {
    document.blocks.emplace_back(report::Heading{"Commands"});
    document.blocks.emplace_back(report::Code{"", base::join(run.commands, "\n")});
  }
  return report::render_html(document);
}

}  // namespace assay::experiment

#include "workflow/view/tables.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "base/text.hpp"
#include "report/numbers.hpp"

namespace assay::workflow {
namespace {

std::string sender_cell(const Rpcs& rpcs) { return rpcs_cell(rpcs.count, rpcs.microseconds); }

report::Table time_table(const ShownRuns& runs) {
  report::Table table = figure_table("Time", {"run", "walltime", "allocation wait", "stop lag",
                                              "attempts", "failed", "submissions"});
  for (const MeasuredRun* run : runs) {
    const Instants& times = run->record.times;
    const Workload& work = run->work;
    table.rows.push_back({run_cell(*run), figure_cell(run->walltime(), "s"),
                          times.job_start ? figure_cell(*times.job_start - times.t0, "s") : "-",
                          figure_cell(times.stop.value_or(*work.gate.time) - *work.gate.time, "s"),
                          std::to_string(work.gate.attempts), std::to_string(work.gate.failed),
                          work.submissions ? std::to_string(*work.submissions) : "-"});
  }
  return table;
}

std::string hours_cell(const std::optional<double>& seconds) {
  return seconds >= 3600 ? report::significant(*seconds / 3600) + " h" : figure_cell(seconds, "s");
}

report::Table resources_table(const ShownRuns& runs) {
  report::Table table = figure_table("Resources used", {"run", "walltime", "mean tasks running",
                                                        "task time", "CPU time", "largest task"});
  for (const MeasuredRun* run : runs) {
    const Workload& work = run->work;
    table.rows.push_back(
        {run_cell(*run), figure_cell(run->walltime(), "s"),
         work.task_seconds ? report::significant(*work.task_seconds / run->walltime()) : "-",
         hours_cell(work.task_seconds), hours_cell(work.cpu_seconds),
         figure_cell(work.peak_bytes, "B")});
  }
  return table;
}

void add_settings(std::vector<report::Block>& blocks, const ShownRuns& runs) {
  report::Facts facts;
  for (const MeasuredRun* run : runs) {
    std::vector<std::string> settings;
    settings.reserve(run->record.tuning.size());
    for (const auto& [name, value] : run->record.tuning) settings.push_back(name + "=" + value);
    const std::pair item{backend_text(run->record.backend) + " had", base::join(settings, ", ")};
    if (!settings.empty() && std::ranges::count(facts.items, item) == 0)
      facts.items.push_back(item);
  }
  if (!facts.items.empty()) blocks.emplace_back(std::move(facts));
}

report::Table senders_table(const ShownRuns& runs) {
  report::Table table =
      figure_table("RPCs and the controller's time, by sender",
                   {"run", "user", "job life cycle", "observer", "root in all", "others"});
  for (const MeasuredRun* run : runs) {
    const ControllerLoad& load = run->load;
    table.rows.push_back({run_cell(*run), sender_cell(load.window.user),
                          sender_cell(load.window.life_cycle), sender_cell(load.observer),
                          sender_cell(load.window.root), std::to_string(load.background)});
  }
  return table;
}

report::Block energy_block(const ShownRuns& runs) {
  report::Table table =
      figure_table("RAPL energy of the nodes named, whoever used them, and of no other node",
                   {"run", "energy", "over", "nodes", "domains"});
  for (const MeasuredRun* run : runs) {
    if (!run->energy) continue;
    table.rows.push_back({run_cell(*run), report::significant(run->energy->joules / 3600) + " Wh",
                          figure_cell(run->energy->seconds, "s"),
                          base::join(run->energy->nodes, ", "),
                          base::join(run->energy->domains, ", ")});
  }
  if (table.rows.empty()) return report::Paragraph{"No run has readings of RAPL energy."};
  return table;
}

}  // namespace

report::Table figure_table(std::string caption, const std::vector<std::string>& names) {
  report::Table table{std::move(caption)};
  for (const std::string& name : names) {
    table.columns.push_back(
        {name, table.columns.empty() ? report::Align::left : report::Align::right});
  }
  return table;
}

std::string figure_cell(const std::optional<double>& value, std::string_view unit) {
  if (!value) return "-";
  if (unit.empty()) return fmt::format("{:.10g}", *value);
  return *value == 0 ? "0" : report::quantity(*value, unit);
}

std::string rpcs_cell(double count, double microseconds) {
  if (count == 0) return "0";
  return fmt::format("{} ({})", figure_cell(count, ""), figure_cell(microseconds / 1e6, "s"));
}

std::string run_cell(const MeasuredRun& run) {
  return fmt::format("rep{}/{}{}", run.record.replicate, backend_text(run.record.backend),
                     run.admitted() ? "" : " (not admitted)");
}

void add_run_tables(std::vector<report::Block>& blocks, const ShownRuns& runs) {
  blocks.insert(blocks.end(), {time_table(runs), resources_table(runs)});
  add_settings(blocks, runs);
  blocks.insert(blocks.end(), {energy_block(runs), senders_table(runs)});
}

}  // namespace assay::workflow

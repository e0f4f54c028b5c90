#include "experiment/store/records.hpp"

#include <algorithm>
#include <stdexcept>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "experiment/store/record_fields.hpp"
#include "experiment/store/record_names.hpp"

namespace assay::experiment {
namespace {

using journal::Record;

bool awaits_rows(const std::vector<Metric>& metrics) {
  return std::ranges::any_of(
      metrics, [](const Metric& metric) { return !metric.reader.empty() && !metric.row; });
}

// The rows of a table stand side by side, and so count once.
std::vector<std::string> metric_names_of(const std::vector<Metric>& metrics) {
  std::vector<std::string> names;
  for (const Metric& metric : metrics) {
    if (names.empty() || names.back() != metric.name) names.push_back(metric.name);
  }
  return names;
}

void apply_rows(const Record& record, Stored& stored) {
  Design& design = stored.history.design;
  std::vector<Metric> metrics = metrics_in(record.at("metrics"));
  if (!stored.units.empty() || awaits_rows(metrics) ||
      metric_names_of(metrics) != metric_names_of(design.metrics)) {
    throw std::out_of_range("these rows do not fit the design, or it has its rows already");
  }
  design.metrics = std::move(metrics);
}

Run take_run(const Record& record, Stored::Attempts& attempts, Stored& stored) {
  const Design& design = stored.history.design;
  if (!record.contains("failure") && awaits_rows(design.metrics)) {
    throw std::out_of_range("a run has values before the rows");
  }
  Run run = run_in(record, design);
  int& failures = attempts.failures_in_a_row[run.arm];
  failures = run.failure ? failures + 1 : 0;
  if (stored.units.empty()) {
    for (const readers::Summary& summary : run.metrics) stored.units.push_back(summary.unit);
  }
  return run;
}

Pair take_pair(const Record& record, Stored::Attempts& attempts, Stored& stored) {
  Pair pair{whole_at(record, "attempt")};
  if (!attempts.in_flight || pair.attempt != attempts.begun) {
    throw std::out_of_range("this pair was never begun, or is here twice");
  }
  attempts.in_flight = false;
  const auto has_arm = [&](std::size_t arm) {
    return std::ranges::count(pair.runs, arm, &Run::arm) > 0;
  };
  for (const Record& fields : record.at("runs")) {
    Run run = take_run(fields, attempts, stored);
    if (has_arm(run.arm)) throw std::out_of_range("this pair has one arm twice");
    // A warm-up is stored before its units are checked, and a pair only after.
    if (!run.failure &&
        !std::ranges::equal(run.metrics, stored.units, {}, &readers::Summary::unit)) {
      throw std::out_of_range("a run's units are not those of the first run");
    }
    pair.runs.push_back(std::move(run));
  }
  if (pair.runs.size() < 2 || !has_arm(0)) {
    throw std::out_of_range("this pair lacks the baseline, or an arm beside it");
  }
  return pair;
}

void apply_inputs(const Record& record, Stored& stored) {
  for (const auto& [path, input] : record.at("inputs").items()) {
    stored.inputs[path] = {spelt<Role>(input.at("role"), role_names), input.at("fingerprint")};
  }
}

void apply_experiment(const Record& record, Stored& stored) {
  const bool names_method = record.at("schema") != first_journal_schema;
  if (names_method && record.at("schema") != journal_schema) {
    throw std::out_of_range("its format is " + record.at("schema").dump());
  }
  stored.purpose = spelt<Purpose>(record.at("purpose"), purpose_names);
  stored.seed = whole_at(record, "seed");
  stored.identity = record.at("identity").get<Identity>();
  apply_inputs(record, stored);
  History& history = stored.history;
  for (const Record& scale : record.at("scales")) {
    history.scales.push_back({.scale = scale_in(scale), .mpi = record.at("mpi")});
  }
  history.design = design_in(record.at("design"), history.scales.size());
  history.design.method =
      names_method ? spelt<Method>(record.at("method"), method_names) : Method::betting_1;
  if (names_method) {
    for (const Record& setting : record.at("settings"))
      history.settings.push_back({setting.at("variables"), setting.at("setup")});
  }
  history.commands = record.at("commands").get<std::vector<std::string>>();
  if (history.commands.size() != history.design.arms.size() ||
      (names_method && history.settings.size() != history.commands.size())) {
    throw std::out_of_range("there is not one command for each arm, with its settings");
  }
  stored.attempts.resize(history.scales.size(),
                         {.failures_in_a_row = std::vector<int>(history.design.arms.size())});
}

// A later start adds only what differs, such as another host.
void apply_start(const Record& record, Stored& stored) {
  History& history = stored.history;
  history.rule = rule_in(record.at("rule"));
  history.reproduce = record.at("reproduce");
  stored.last_mark = record.at("mark");
  const bool first = history.context.empty();
  history.context.emplace_back(first ? "Started" : "Resumed", record.at("time"));
  for (const auto& [label, text] : record.at("context").items()) {
    const std::pair<std::string, std::string> entry(label, text);
    if (std::ranges::count(history.context, entry) == 0) history.context.push_back(entry);
  }
}

void apply_to_scale(const std::string& type, const Record& record, Stored& stored) {
  const std::size_t index = index_at(record, "scale", stored.attempts.size());
  ScaleHistory& scale = stored.history.scales.at(index);
  Stored::Attempts& attempts = stored.attempts.at(index);
  if (type == "begin") {
    attempts.begun = whole_at(record, "attempt", attempts.begun + 1);
    attempts.in_flight = true;
    scale.halt.reset();
  } else if (type == "pair") {
    scale.pairs.push_back(take_pair(record, attempts, stored));
  } else if (type == "void") {
    scale.voids.push_back({whole_at(record, "attempt"), record.at("cause")});
    attempts.in_flight = false;
  } else if (type == "warmup") {
    Run run = take_run(record.at("run"), attempts, stored);
    if (run.failure) scale.failed_warmups.push_back(std::move(run));
    if (std::ranges::max(attempts.failures_in_a_row) == 0) scale.halt.reset();
  } else if (type == "caveat") {
    scale.caveats.push_back(record.at("text"));
  } else if (type == "answer") {
    scale.answer = record.at("values").get<std::vector<std::string>>();
  } else if (type == "mpi") {
    scale.mpi = true;
  } else if (type == "event") {
    scale.events.push_back({record.at("time"), record.at("text")});
  } else if (type == "halt") {
    if (scale.halt == Halt::failures && record.at("why") != "disagreement") return;
    scale.halt = spelt<Halt>(record.at("why"), halt_names);
    scale.halt_cause = record.at("cause");
  } else {
    throw std::out_of_range("the type '" + type + "' is unknown");
  }
}

}  // namespace

void apply_record(const Record& record, Stored& stored) {
  const auto& type = record.at("type").get_ref<const std::string&>();
  if ((type == "experiment") != stored.attempts.empty()) {
    throw std::out_of_range("a journal has one experiment record, its first");
  }
  if (type == "experiment") {
    apply_experiment(record, stored);
  } else if (type == "start") {
    apply_start(record, stored);
  } else if (type == "rows") {
    apply_rows(record, stored);
  } else if (type == "inputs") {
    apply_inputs(record, stored);
  } else if (type == "exclude") {
    stored.banned.insert(record.at("node").get<std::string>());
  } else if (type == "output") {
    stored.inputs.erase(record.at("path").get<std::string>());
  } else {
    apply_to_scale(type, record, stored);
  }
}

std::optional<Stored> load_journal(const std::filesystem::path& path) {
  std::error_code ignored;
  if (!std::filesystem::exists(path, ignored)) return std::nullopt;
  Stored stored;
  const auto extent = journal::read(path, [&](const Record& record, std::uint64_t line) {
    try {
      apply_record(record, stored);
    } catch (const std::exception& fault) {
      throw base::usage_error(
          fmt::format("{}:{}: cannot use this record: {}", path.string(), line, fault.what()),
          "a newer Assay may have written it, or it was edited; --fresh moves the results aside "
          "and starts anew");
    }
  });
  return extent.records > 0 ? std::optional(std::move(stored)) : std::nullopt;
}

}  // namespace assay::experiment

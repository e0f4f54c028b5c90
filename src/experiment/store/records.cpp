#include "experiment/store/records.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "debug/stack_json.hpp"
#include "experiment/store/record_names.hpp"

namespace assay::experiment {
namespace {

using journal::Record;

template <typename Value>
std::optional<Value> optional_field(const Record& record, const char* key) {
  return record.contains(key) ? std::optional(record.at(key).get<Value>()) : std::nullopt;
}

std::vector<Metric> metrics_in(const Record& list) {
  std::vector<Metric> metrics;
  for (const Record& metric : list) {
    metrics.push_back({.name = metric.at("name"),
                       .pattern = optional_field<std::string>(metric, "pattern"),
                       .higher_is_better = metric.at("higher_is_better"),
                       .exact = metric.at("exact"),
                       .reader = optional_field<std::string>(metric, "reader").value_or("")});
    if (!metric.contains("row")) continue;
    const Record& row = metric.at("row");
    metrics.back().row = readers::Case{row.at("name"), optional_field<std::uint64_t>(row, "bytes"),
                                       row.at("series")};
  }
  return metrics;
}

bool awaits_rows(const std::vector<Metric>& metrics) {
  return std::ranges::any_of(
      metrics, [](const Metric& metric) { return !metric.reader.empty() && !metric.row; });
}

void apply_rows(const Record& record, Design& design) {
  std::vector<Metric> metrics = metrics_in(record.at("metrics"));
  if (!awaits_rows(design.metrics) || awaits_rows(metrics) ||
      metrics.size() < design.metrics.size()) {
    throw std::out_of_range("these rows do not fit the design, or it has its rows already");
  }
  design.metrics = std::move(metrics);
}

Design design_in(const Record& record) {
  Design design{.arms = record.at("arms"),
                .margin = record.at("margin"),
                .confidence = record.at("confidence"),
                .fixed_pairs = optional_field<int>(record, "fixed_pairs"),
                .scales_sharing_error = record.at("scales_sharing_error"),
                .offload_arm = optional_field<std::size_t>(record, "offload_arm")};
  design.metrics = metrics_in(record.at("metrics"));
  if (record.contains("reduce")) design.reduce = spelt<Reduce>(record.at("reduce"), reduce_names);
  if (design.arms.size() < 2 || design.metrics.empty()) {
    throw std::out_of_range("the design lacks arms or metrics");
  }
  return design;
}

StopRule rule_in(const Record& record) {
  StopRule rule{record.at("max_pairs"),
                record.at("min_pairs"),
                optional_field<double>(record, "precision"),
                {record.at("fail_if_regression")},
                optional_field<int>(record, "target")};
  for (const Record& verdict : record.at("fail_if")) {
    rule.gate.verdicts.push_back(spelt<Verdict>(verdict, verdict_names));
  }
  return rule;
}

Run take_run(const Record& record, Stored::Attempts& attempts, Stored& stored) {
  Run run{.arm = record.at("arm"), .elapsed = base::Seconds(record.at("elapsed").get<double>())};
  const Design& design = stored.history.design;
  if (run.arm >= design.arms.size()) throw std::out_of_range("there is no such arm");
  if (record.contains("trace")) {
    const Record& trace = record.at("trace");
    run.trace = {trace.at("begin"), trace.at("end"), trace.at("ended"), trace.at("status")};
  }
  if (record.contains("failure")) {
    const Record& failure = record.at("failure");
    run.failure = {failure.at("cause"), failure.at("last_lines"), failure.at("log")};
    if (failure.contains("stacks")) {
      run.failure->stacks =
          std::make_shared<debug::MergedStacks>(debug::stacks_from_json(failure.at("stacks")));
    }
    ++attempts.failures_in_a_row[run.arm];
    return run;
  }
  if (awaits_rows(design.metrics)) throw std::out_of_range("a run has values before the rows");
  attempts.failures_in_a_row[run.arm] = 0;
  for (std::size_t i = 0; i < design.metrics.size(); ++i) {
    const Record& values = record.at("metrics").at(i);
    run.metrics.push_back({values.at("count"), values.at("min"), values.at("max"),
                           values.at("median"), values.at("sum"), values.at("unit")});
    if (stored.units.size() == i) stored.units.push_back(run.metrics.back().unit);
  }
  return run;
}

void apply_experiment(const Record& record, Stored& stored) {
  if (record.at("schema") != journal_schema) {
    throw std::out_of_range("its format is " + record.at("schema").dump());
  }
  stored.purpose = spelt<Purpose>(record.at("purpose"), purpose_names);
  stored.seed = record.at("seed");
  stored.identity = record.at("identity").get<Identity>();
  for (const auto& [path, input] : record.at("inputs").items()) {
    stored.inputs[path] = {spelt<Role>(input.at("role"), role_names), input.at("fingerprint")};
  }
  stored.history.design = design_in(record.at("design"));
  stored.history.commands = record.at("commands").get<std::vector<std::string>>();
  for (const Record& scale : record.at("scales")) {
    stored.history.scales.push_back(
        {.scale = Scale{scale.at("nodes"), scale.at("ranks")}, .mpi = record.at("mpi")});
  }
  stored.attempts.resize(
      stored.history.scales.size(),
      {.failures_in_a_row = std::vector<int>(stored.history.design.arms.size())});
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
  const std::size_t index = record.at("scale");
  ScaleHistory& scale = stored.history.scales.at(index);
  Stored::Attempts& attempts = stored.attempts.at(index);
  if (type == "begin") {
    attempts.begun = record.at("attempt");
    attempts.in_flight = true;
    scale.halt.reset();
  } else if (type == "pair") {
    if (!attempts.in_flight || record.at("attempt") != attempts.begun) {
      throw std::out_of_range("this pair was never begun, or is here twice");
    }
    Pair& pair = scale.pairs.emplace_back(Pair{attempts.begun});
    for (const Record& run : record.at("runs"))
      pair.runs.push_back(take_run(run, attempts, stored));
    attempts.in_flight = false;
  } else if (type == "void") {
    scale.voids.push_back({record.at("attempt"), record.at("cause")});
    attempts.in_flight = false;
  } else if (type == "warmup") {
    Run run = take_run(record.at("run"), attempts, stored);
    if (run.failure) scale.failed_warmups.push_back(std::move(run));
    if (std::ranges::max(attempts.failures_in_a_row) == 0) scale.halt.reset();
  } else if (type == "caveat") {
    scale.caveats.push_back(record.at("text"));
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
    apply_rows(record, stored.history.design);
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
          "a newer Assay may have written it; --fresh moves the results aside and starts anew");
    }
  });
  return extent.records > 0 ? std::optional(std::move(stored)) : std::nullopt;
}

}  // namespace assay::experiment

#include "experiment/store/recorder.hpp"

#include <nlohmann/json.hpp>

#include "base/console.hpp"
#include "base/secrets.hpp"
#include "base/text.hpp"
#include "debug/stack_json.hpp"
#include "experiment/store/record_names.hpp"
#include "experiment/store/stored_text.hpp"

namespace assay::experiment {
namespace {

using journal::Record;

Record metrics_record(const std::vector<Metric>& all) {
  Record metrics = Record::array();
  for (const Metric& metric : all) {
    metrics.push_back({{"name", metric.name},
                       {"higher_is_better", metric.higher_is_better},
                       {"exact", metric.exact}});
    if (metric.pattern) metrics.back()["pattern"] = *metric.pattern;
    if (!metric.reader.empty()) metrics.back()["reader"] = metric.reader;
    if (metric.lower_is_better) metrics.back()["lower_is_better"] = true;
    if (!metric.row) continue;
    Record& row = metrics.back()["row"];
    row = {{"name", metric.row->name}, {"series", metric.row->series}};
    if (metric.row->bytes) row["bytes"] = *metric.row->bytes;
  }
  return metrics;
}

Record design_record(const Design& design) {
  Record record{{"arms", design.arms},
                {"metrics", metrics_record(design.metrics)},
                {"margin", design.margin},
                {"confidence", design.confidence},
                {"scales_sharing_error", design.scales_sharing_error}};
  if (design.reduce) record["reduce"] = spelling_of(*design.reduce, reduce_names);
  if (design.offload_arm) record["offload_arm"] = *design.offload_arm;
  if (design.fixed_pairs) record["fixed_pairs"] = *design.fixed_pairs;
  if (design.hidden_ranks) record["hidden_ranks"] = true;
  if (design.answers_checked) record["answers_checked"] = true;
  return record;
}

Record rule_record(const StopRule& rule) {
  Record record{{"max_pairs", rule.max_pairs},
                {"min_pairs", rule.min_pairs},
                {"fail_if_regression", rule.gate.regression},
                {"fail_if", Record::array()}};
  for (const Verdict verdict : rule.gate.verdicts) {
    record["fail_if"].push_back(spelling_of(verdict, verdict_names));
  }
  if (rule.precision) record["precision"] = *rule.precision;
  if (rule.target) record["target"] = *rule.target;
  return record;
}

// What `arm` has that not all arms have.
Record setting_record(const ArmSpec& arm, const std::vector<ArmSpec>& arms) {
  Record variables = Record::object();
  for (const auto& variable : arm.variables) {
    const auto& [name, value] = variable;
    const auto has_it = [&](const ArmSpec& other) {
      const auto found = other.variables.find(variable.first);
      return found != other.variables.end() && *found == variable;
    };
    if (!value || std::ranges::all_of(arms, has_it)) continue;
    variables[name] =
        std::ranges::count(arm.unrecorded, name) > 0 ? "(not stored)" : base::masked(*value);
  }
  const bool shared =
      std::cmp_equal(std::ranges::count(arms, arm.setup, &ArmSpec::setup), arms.size());
  return {{"variables", variables}, {"setup", shared ? "" : base::masked(arm.setup)}};
}

Record inputs_record(const Inputs& inputs) {
  Record record = Record::object();
  for (const auto& [path, input] : inputs) {
    record[path] = {{"role", spelling_of(input.role, role_names)},
                    {"fingerprint", input.fingerprint}};
  }
  return record;
}

Record run_record(const Run& run) {
  Record record{{"arm", run.arm}, {"elapsed", run.elapsed.count()}};
  if (const auto& trace = run.trace) {
    record["trace"] = {{"begin", trace->begin},
                       {"end", trace->end},
                       {"ended", trace->ended},
                       {"status", trace->status}};
  }
  if (run.failure) {
    record["failure"] = {{"cause", base::masked(run.failure->cause)},
                         {"last_lines", base::masked(run.failure->last_lines)},
                         {"log", run.failure->log}};
    if (run.failure->stacks) record["failure"]["stacks"] = debug::stacks_json(*run.failure->stacks);
  }
  for (const readers::Summary& summary : run.metrics) {
    Record& values = record["metrics"].emplace_back();
    values["count"] = summary.count;
    values["min"] = summary.min;
    values["max"] = summary.max;
    values["median"] = summary.median;
    values["sum"] = summary.sum;
    values["unit"] = summary.unit;
    if (summary.ranks)
      values["ranks"] = {{"least", summary.ranks->least}, {"most", summary.ranks->most}};
  }
  if (run.non_finite.nan) record["nan"] = true;
  if (run.non_finite.infinity) record["infinity"] = true;
  return record;
}

}  // namespace

Recorder::Recorder(const std::filesystem::path& path, Stored stored)
    : writer_(path), stored_(std::move(stored)) {
  if (writer_.set_aside()) {
    base::note("the journal's last record was cut short; it is kept in " +
               writer_.set_aside()->string());
  }
}

void Recorder::write(const Record& record) {
  writer_.append(record);
  apply_record(record, stored_);
}

void Recorder::experiment(const Spec& spec, std::uint64_t seed, const Inputs& inputs, bool mpi) {
  Record record{{"type", "experiment"},
                {"schema", journal_schema},
                {"method", spelling_of(spec.design.method, method_names)},
                {"purpose", spelling_of(spec.purpose, purpose_names)},
                {"seed", seed},
                {"design", design_record(spec.design)},
                {"mpi", mpi},
                {"identity", storable(identity_of(spec))},
                {"inputs", inputs_record(inputs)}};
  for (const ArmSpec& arm : spec.arms) {
    record["commands"].push_back(base::masked(arm.command));
    record["settings"].push_back(setting_record(arm, spec.arms));
  }
  if (spec.workload) record["design"]["answers_checked"] = true;
  for (const Scale& scale : spec.scales) {
    record["scales"].push_back({{"nodes", scale.nodes}, {"ranks", scale.ranks}});
  }
  write(record);
}

void Recorder::start(const StopRule& rule, const std::string& reproduce, const std::string& mark,
                     const Context& context) {
  for (std::size_t scale = 0; scale < stored_.attempts.size(); ++scale) {
    void_pair(scale, "Assay was killed, or could not write");
  }
  Record record{{"type", "start"},
                {"time", base::utc_now()},
                {"rule", rule_record(rule)},
                {"reproduce", base::masked(reproduce)},
                {"mark", mark},
                {"context", Record::object()}};
  for (const auto& [label, text] : context) record["context"][label] = base::masked(text);
  write(record);
}

void Recorder::rows(const std::vector<Metric>& metrics) {
  write({{"type", "rows"}, {"metrics", metrics_record(metrics)}});
}

std::uint64_t Recorder::begin_pair(std::size_t scale) {
  const std::uint64_t attempt = stored_.attempts.at(scale).begun + 1;
  write({{"type", "begin"}, {"scale", scale}, {"attempt", attempt}, {"time", base::utc_now()}});
  return attempt;
}

void Recorder::pair(std::size_t scale, const Pair& pair) {
  Record record{{"type", "pair"}, {"scale", scale}, {"attempt", pair.attempt}};
  for (const Run& run : pair.runs) record["runs"].push_back(run_record(run));
  write(record);
  if (!after_pair_) return;
  sync();
  after_pair_();
}

void Recorder::void_pair(std::size_t scale, const std::string& cause) {
  const Stored::Attempts& attempts = stored_.attempts.at(scale);
  if (!attempts.in_flight) return;
  write({{"type", "void"},
         {"scale", scale},
         {"attempt", attempts.begun},
         {"cause", base::masked(cause)}});
}

void Recorder::warmup(std::size_t scale, const Run& run) {
  write({{"type", "warmup"}, {"scale", scale}, {"run", run_record(run)}});
}

void Recorder::event(std::size_t scale, const std::string& text) {
  write({{"type", "event"},
         {"scale", scale},
         {"time", base::utc_now()},
         {"text", base::masked(text)}});
}

void Recorder::halt(std::size_t scale, Halt halt, const std::string& cause) {
  void_pair(scale, cause);
  write({{"type", "halt"},
         {"scale", scale},
         {"why", spelling_of(halt, halt_names)},
         {"cause", base::masked(cause)}});
}

void Recorder::caveat(std::size_t scale, const std::string& text) {
  if (std::ranges::count(stored_.history.scales.at(scale).caveats, base::masked(text)) > 0) return;
  write({{"type", "caveat"}, {"scale", scale}, {"text", base::masked(text)}});
}

void Recorder::answer(std::size_t scale, const std::vector<std::string>& values) {
  write({{"type", "answer"}, {"scale", scale}, {"values", values}});
}

void Recorder::saw_mpi(std::size_t scale) { write({{"type", "mpi"}, {"scale", scale}}); }

void Recorder::exclude(const std::string& node, const std::string& cause) {
  write({{"type", "exclude"}, {"node", node}, {"cause", base::masked(cause)}});
}

void Recorder::inputs(const Inputs& learnt) {
  write({{"type", "inputs"}, {"inputs", inputs_record(learnt)}});
}

void Recorder::output(const std::string& path) { write({{"type", "output"}, {"path", path}}); }

}  // namespace assay::experiment

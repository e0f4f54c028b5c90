#include <algorithm>
#include <iterator>
#include <map>
#include <utility>

#include <fmt/format.h>

#include "base/text.hpp"
#include "experiment/import/arm_rows.hpp"
#include "experiment/import/formats.hpp"
#include "readers/benchmark/benchmark.hpp"

namespace assay::experiment {
namespace {

using BenchmarkReading = readers::benchmark::Reading;
using BenchmarkRow = readers::benchmark::Row;

BenchmarkReading read_or_refuse(const readers::benchmark::Reader& reader, const Source& source,
                                std::string_view column) {
  BenchmarkReading reading = reader.read_unnamed(source.text, column);
  if (!reading.problem) return reading;
  const auto& problem = *reading.problem;
  throw base::usage_error(
      fmt::format("{}{}: {}{}", source.name,
                  problem.line > 0 ? fmt::format(":{}", problem.line) : "", problem.cause,
                  problem.text.empty() ? "" : ": " + problem.text),
      fmt::format("{}; --from states the format, if it is not {}", problem.fix, reader.name()));
}

// The reader's own choice of column comes first. The others of a suite are metrics too, while
// those of a table mostly restate it.
BenchmarkReading read_benchmark(const readers::benchmark::Reader& reader, const Source& source,
                                const ImportRequest& request) {
  BenchmarkReading usual = read_or_refuse(reader, source, "");
  if (request.metrics.empty() && reader.name() != "go" && reader.name() != "gbench") return usual;
  BenchmarkReading all = read_or_refuse(reader, source, readers::benchmark::every_column);
  // That passes over a cell that is no number, which a metric that was asked for must not have.
  for (const base::Value& metric : request.metrics) {
    const auto found = std::ranges::find_if(all.rows, [&](const BenchmarkRow& row) {
      return base::lower_case(row.column) == base::lower_case(metric.text);
    });
    if (found != all.rows.end()) read_or_refuse(reader, source, found->column);
  }
  std::ranges::stable_partition(
      all.rows, [&](const BenchmarkRow& row) { return row.column == usual.rows[0].column; });
  return all;
}

// For each name and column, the rows that have it.
using SameRows = std::map<std::pair<std::string, std::string>, std::vector<ArmRow*>>;

// The rounds within a process stand in for runs only where each arm has just one process.
bool use_rounds(const std::vector<ArmRow*>& same) {
  std::map<std::string, std::size_t> runs;
  for (const ArmRow* one : same) {
    runs[one->arm] += one->row.samples.size();
    if (runs[one->arm] > 1 || one->row.rounds.size() < 2) return false;
  }
  for (ArmRow* one : same) {
    one->row.samples = one->row.rounds;
    one->row.lines.assign(one->row.samples.size(), std::uint64_t{one->row.lines[0]});
  }
  return true;
}

bool has_few_runs(const std::vector<ArmRow*>& same) {
  constexpr std::size_t fewest_for_a_verdict = 4;
  std::map<std::string, std::size_t> runs;
  for (const ArmRow* one : same) runs[one->arm] += one->row.samples.size();
  return std::ranges::any_of(runs,
                             [](const auto& arm) { return arm.second < fewest_for_a_verdict; });
}

void choose_runs(std::vector<ArmRow>& rows, const std::string& more_runs, Measurements& into) {
  SameRows all;
  for (ArmRow& one : rows) all[{one.row.id.name, one.row.column}].push_back(&one);
  for (const auto& [name, same] : all) {
    if (use_rounds(same)) {
      into.caveat(
          "each arm is one process, whose rounds count as its runs: several files for "
          "each arm also show how processes differ");
    } else if (!more_runs.empty() && has_few_runs(same)) {
      into.caveat("a verdict needs more runs: " + more_runs);
    }
  }
}

void add_rows(const std::vector<ArmRow>& rows, Measurements& into) {
  struct Sample {
    const ArmRow* of;
    std::size_t metric;
    std::size_t place;
  };
  std::vector<Sample> samples;
  for (const ArmRow& one : rows) {
    Metric metric{.name = one.row.column,
                  .higher_is_better = one.row.higher_is_better,
                  .exact = one.row.exact};
    if (!one.row.id.name.empty()) metric.row = one.row.id;
    const std::size_t number = into.metric(metric);
    for (std::size_t i = 0; i < one.row.samples.size(); ++i) samples.push_back({&one, number, i});
  }
  // The baseline is the arm that the first file shows first.
  std::ranges::stable_sort(samples, {}, [](const Sample& sample) {
    return std::pair(sample.of->source, sample.of->row.lines[sample.place]);
  });
  for (const auto& [of, metric, i] : samples) {
    into.add({of->source, of->row.lines[i], into.arm(of->arm), metric, of->row.samples[i]},
             of->row.unit);
  }
}

}  // namespace

std::optional<std::string> benchmark_reader_of(std::string_view text) {
  constexpr std::size_t searched = std::size_t{256} << 10;
  const auto reader = readers::benchmark::recognise(text.substr(0, searched));
  return reader ? std::optional(reader->name()) : std::nullopt;
}

void read_benchmarks(const std::vector<Source>& sources, const ImportRequest& request,
                     const std::string& reader, Measurements& into) {
  const readers::benchmark::Reader found = readers::benchmark::find_reader(reader);
  std::string key = request.arms ? request.arms->text : "file";
  std::vector<ArmRow> rows;
  for (const Source& source : sources) {
    BenchmarkReading reading = read_benchmark(found, source, request);
    if (!request.arms && sources.size() == 1) key = choose_arm_key(reading.rows, source);
    if (key == "file" || key == "benchmark") {
      for (BenchmarkRow& row : reading.rows)
        rows.push_back({std::move(row), &source, key == "file" ? source.arm : ""});
    } else {
      std::ranges::move(rows_by_key(std::move(reading.rows), source, key),
                        std::back_inserter(rows));
    }
  }
  match_rows(rows, key, request.arms.has_value());
  if (key == "benchmark") {
    for (ArmRow& one : rows) one.arm = std::exchange(one.row.id, {}).name;
  }
  choose_runs(rows, found.more_runs(), into);
  add_rows(rows, into);
}

}  // namespace assay::experiment

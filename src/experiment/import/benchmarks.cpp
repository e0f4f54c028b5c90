#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include <fmt/format.h>

#include "base/text.hpp"
#include "experiment/import/formats.hpp"
#include "readers/benchmark/benchmark.hpp"

namespace assay::experiment {
namespace {

using BenchmarkReading = readers::benchmark::Reading;
using BenchmarkRow = readers::benchmark::Row;

BenchmarkReading read_or_refuse(const readers::benchmark::Reader& reader, const Source& source,
                                std::string_view column) {
  BenchmarkReading reading = reader.read(source.text, column);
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
  std::ranges::stable_partition(
      all.rows, [&](const BenchmarkRow& row) { return row.column == usual.rows[0].column; });
  return all;
}

// A line `key: value` holds for the results below it.
class LabelValues {
 public:
  LabelValues(const BenchmarkReading& reading, const std::string& key) {
    for (const auto& label : reading.labels) {
      if (label.key == key) values_[label.line] = label.value;
    }
  }

  std::string at(std::uint64_t line) const {
    const std::string& value = std::prev(values_.upper_bound(line))->second;
    return value.empty() ? "unset" : value;
  }

  bool differ_in(const BenchmarkRow& row) const {
    const std::string first = at(row.lines[0]);
    return std::ranges::any_of(row.lines, [&](std::uint64_t line) { return at(line) != first; });
  }

 private:
  std::map<std::uint64_t, std::string> values_{{0, ""}};
};

// The keys that differ between the runs of one benchmark, as `note: before` and `note: after`.
std::vector<std::string> varying_keys(const BenchmarkReading& reading) {
  constexpr std::size_t most_keys = 100;
  std::set<std::string> keys;
  for (const auto& label : reading.labels) {
    if (keys.size() < most_keys) keys.insert(label.key);
  }
  std::vector<std::string> varying;
  for (const std::string& key : keys) {
    const LabelValues values(reading, key);
    if (std::ranges::any_of(reading.rows,
                            [&](const BenchmarkRow& row) { return values.differ_in(row); }))
      varying.push_back(key);
  }
  return varying;
}

std::string choose_arm_key(const BenchmarkReading& reading, const Source& source) {
  const std::vector<std::string> keys = varying_keys(reading);
  if (keys.size() == 1) return keys[0];
  if (keys.empty()) {
    throw base::usage_error(
        "there is nothing to compare in " + source.name + ": it has the runs of one arm",
        "give a file for each arm, the baseline first; or pass --arms benchmark to compare its "
        "rows with each other");
  }
  throw base::usage_error(fmt::format("the results in {} differ in {}", source.name,
                                      base::printable(base::join(keys, ", "))),
                          "say which tells the arms apart: --arms " + base::printable(keys[0]));
}

// Takes `/key=value` out of a name such as `Encode/format=json-48`, and returns the value.
std::optional<std::string> take_name_part(std::string& name, const std::string& key) {
  const std::size_t start = name.find("/" + key + "=");
  if (start == std::string::npos) return std::nullopt;
  const std::size_t value = start + key.size() + 2;
  std::size_t end = name.find('/', value);
  if (const std::size_t dash = name.find_last_not_of("0123456789"); end == std::string::npos) {
    end = dash > value && dash + 1 < name.size() && name[dash] == '-' ? dash : name.size();
  }
  std::string found = name.substr(value, end - value);
  name.erase(start, end - start);
  return found;
}

struct PlacedSample {
  std::uint64_t line = 0;
  std::string arm;
  std::size_t metric = 0;
  double value = 0;
  std::string_view unit;
};

void add_reading(const BenchmarkReading& reading, const Source& source, const std::string& key,
                 Measurements& into) {
  const LabelValues values(reading, key);
  const bool is_label =
      std::ranges::count(reading.labels, key, &readers::benchmark::Label::key) > 0;
  std::vector<PlacedSample> samples;
  for (const BenchmarkRow& row : reading.rows) {
    Metric metric{.name = base::printable(row.column),
                  .higher_is_better = row.higher_is_better,
                  .exact = row.exact,
                  .row = row.id};
    std::optional<std::string> arm;
    if (key == "file") {
      arm = source.arm;
    } else if (key == "benchmark") {
      arm = std::exchange(*metric.row, {}).name;
    } else if (!is_label) {
      arm = take_name_part(metric.row->name, key);
      if (!arm) continue;
    }
    if (metric.row->name.empty()) metric.row.reset();
    const std::size_t number = into.metric(metric);
    for (std::size_t i = 0; i < row.samples.size(); ++i) {
      samples.push_back(
          {row.lines[i], arm ? *arm : values.at(row.lines[i]), number, row.samples[i], row.unit});
    }
  }
  if (samples.empty()) {
    throw base::usage_error(
        fmt::format("{} has no line '{}: VALUE' and no name with /{}=VALUE", source.name, key, key),
        "give --arms such a key, or file, or benchmark");
  }
  // The baseline is the arm that the file shows first.
  std::ranges::stable_sort(samples, {}, &PlacedSample::line);
  for (const PlacedSample& sample : samples) {
    into.add({&source, sample.line, into.arm(sample.arm), sample.metric, sample.value},
             sample.unit);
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
  for (const Source& source : sources) {
    const BenchmarkReading reading = read_benchmark(found, source, request);
    std::string key = request.arms ? request.arms->text : "file";
    if (!request.arms && sources.size() == 1) key = choose_arm_key(reading, source);
    for (const std::string& other : varying_keys(reading)) {
      if (other == key) continue;
      into.caveat(fmt::format("runs that differ in '{}' are pooled in {}; --arms {} compares them",
                              base::printable(other), source.name, base::printable(other)));
    }
    add_reading(reading, source, key, into);
  }
}

}  // namespace assay::experiment

#include "experiment/engine/measure/table_meter.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "base/text.hpp"
#include "readers/scan.hpp"

namespace assay::experiment {
namespace {

using BenchmarkRow = readers::benchmark::Row;
using ReadingProblem = readers::benchmark::Problem;

TableFault table_fault(const TableSource& source, const ReadingProblem& problem,
                       std::optional<std::uint64_t> first_line) {
  TableFault fault{source.metric + ": " + problem.cause};
  if (problem.line > 0) {
    fault.cause +=
        fmt::format(", in line {} of the {}: {}", first_line.value_or(1) + problem.line - 1,
                    first_line ? "log" : "output", problem.text);
  }
  if (problem.kind != ReadingProblem::Kind::check_failed) fault.fix_for_spec = problem.fix;
  return fault;
}

std::string some_rows(std::vector<std::string> names) {
  constexpr std::size_t most_shown = 5;
  const std::size_t count = names.size();
  if (count > most_shown) {
    names.resize(most_shown);
    names.emplace_back("...");
  }
  return fmt::format("{} ({})", base::counted(count, "row"), base::join(names, ", "));
}

readers::Summary summary_of_row(const BenchmarkRow& row, std::span<const base::RankTurn> turns) {
  std::vector<int> ranks;
  if (!turns.empty()) {
    for (const std::uint64_t line : row.lines) ranks.push_back(base::rank_at(turns, line));
  }
  return readers::summarise(row.samples, row.unit, ranks);
}

MeasuredTable first_table(const Metric& metric, const std::vector<BenchmarkRow>& rows,
                          std::span<const base::RankTurn> ranks) {
  MeasuredTable table;
  for (const BenchmarkRow& row : rows) {
    Metric& learnt = table.rows.emplace_back(metric);
    learnt.row = row.id;
    learnt.higher_is_better =
        !metric.lower_is_better && (metric.higher_is_better || row.higher_is_better);
    learnt.exact = metric.exact || row.exact;
    table.values.push_back(summary_of_row(row, ranks));
  }
  return table;
}

// Rows are matched by name, never by place.
std::variant<MeasuredTable, TableFault> later_table(const std::vector<Metric>& known,
                                                    const std::vector<BenchmarkRow>& rows,
                                                    std::span<const base::RankTurn> ranks) {
  std::map<std::string, const BenchmarkRow*> unmatched;
  for (const BenchmarkRow& row : rows) unmatched[row.id.name] = &row;
  MeasuredTable table{known};
  std::vector<std::string> missing;
  for (const Metric& metric : known) {
    if (const auto found = unmatched.extract(metric.row->name)) {
      table.values.push_back(summary_of_row(*found.mapped(), ranks));
    } else {
      missing.push_back(metric.row->name);
    }
  }
  std::vector<std::string> extra;
  for (const BenchmarkRow& row : rows) {
    if (unmatched.contains(row.id.name)) extra.push_back(row.id.name);
  }
  std::vector<std::string> differences;
  if (!missing.empty()) differences.push_back("lacks " + some_rows(missing));
  if (!extra.empty()) differences.push_back("adds " + some_rows(extra));
  if (differences.empty()) return table;
  return TableFault{fmt::format("{}: the table is not that of the experiment's first run: it {}",
                                known[0].name, base::join(differences, " and ")),
                    "make every arm, at every scale, run the same sizes or benchmarks; --fresh "
                    "learns the rows anew"};
}

}  // namespace

std::variant<MeasuredTable, TableFault> measure_table(const TableSource& source,
                                                      const std::vector<Metric>& known,
                                                      const launch::Outcome& outcome,
                                                      std::span<const base::RankTurn> ranks,
                                                      const ResultFiles& files, launch::Log& log) {
  readers::benchmark::Reading reading;
  const launch::Output& output = outcome.output;
  std::optional<std::uint64_t> first_line;
  if (!output.cut) first_line = outcome.log_line;
  if (const std::string& name = source.reader.result_file(); name.empty()) {
    reading = source.reader.read(*output.file, output.begin, output.end, source.column);
  } else if (const auto text = files.at(name).fresh_part()) {
    log.write("=== " + name + " ===\n");
    first_line = log.next_line();
    ranks = {};
    log.write(text->ends_with('\n') ? *text : *text + "\n");
    reading = source.reader.read(*text, source.column);
  } else {
    return TableFault{fmt::format("{}: the run wrote nothing new to {}", source.metric, name),
                      "run the program in the arm's folder (--dir), which all nodes must share; if "
                      "it writes the same each time, remove the file with --prepare"};
  }
  if (reading.problem) return table_fault(source, *reading.problem, first_line);
  if (!known.at(0).row) return first_table(known[0], reading.rows, ranks);
  return later_table(known, reading.rows, ranks);
}

std::optional<std::string> suggest_reader(const std::vector<TableSource>& in_use,
                                          const launch::Outcome& outcome, const launch::Log& log) {
  const std::uint64_t size = std::min<std::uint64_t>(outcome.log_end - outcome.log_begin, 64 << 10);
  if (size == 0) return std::nullopt;
  const auto reader = readers::benchmark::recognise(log.file().read_at(outcome.log_begin, size));
  if (!reader || std::ranges::any_of(in_use, [&](const TableSource& source) {
        return source.reader.name() == reader->name();
      })) {
    return std::nullopt;
  }
  return fmt::format("this looks like the output of {}: --metric {} compares each of its rows",
                     reader->title(), reader->name());
}

}  // namespace assay::experiment

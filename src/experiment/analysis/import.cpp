#include "experiment/analysis/import.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include <climits>
#include <fmt/format.h>

#include "base/console.hpp"
#include "base/text.hpp"
#include "experiment/analysis/tracker.hpp"
#include "readers/pairs.hpp"
#include "readers/scan.hpp"
#include "readers/unit.hpp"

namespace assay::experiment {
namespace {

// Joins tables that name the same arms, in any order of columns.
class JoinedTables {
 public:
  void add(const std::filesystem::path& file) {
    for (const auto& earlier : files_) {
      if (std::error_code unknown; std::filesystem::equivalent(file, earlier, unknown)) {
        throw base::usage_error(file.string() + " is given twice, so its pairs would count twice",
                                "name each file once");
      }
    }
    files_.push_back(file);
    const readers::PairTable table = readers::read_pair_table(file);
    const std::vector<std::size_t> arm_of = match_arms(table, file);
    all_have_orders = all_have_orders && !table.orders.empty();
    for (std::size_t row = 0; row < table.lines.size(); ++row) {
      Pair pair{pairs.size() + 1};
      for (std::size_t turn = 0; turn < arms.size(); ++turn) {
        const std::size_t column = table.orders.empty() ? turn : table.orders[row][turn];
        pair.runs.push_back(read_run(table.arms[column], row, file, table.lines[row]));
        pair.runs.back().arm = arm_of[column];
      }
      pairs.push_back(std::move(pair));
    }
  }

  std::vector<std::string> arms;
  std::vector<Pair> pairs;
  bool all_have_orders = true;

 private:
  std::vector<std::size_t> match_arms(const readers::PairTable& table,
                                      const std::filesystem::path& file) {
    std::vector<std::string> names;
    names.reserve(table.arms.size());
    for (const readers::Column& column : table.arms) names.push_back(column.name);
    if (arms.empty()) {
      arms = names;
      for (const std::string& name : names)
        numbers_.emplace(base::lower_case(name), numbers_.size());
    }
    std::vector<std::size_t> arm_of;
    for (const std::string& name : names) {
      const auto found = numbers_.find(base::lower_case(name));
      if (found == numbers_.end() || names.size() != arms.size()) {
        throw base::usage_error(
            fmt::format("{} has the arms {}, but {} has {}", file.string(), base::join(names, ", "),
                        files_.front().string(), base::join(arms, ", ")),
            "give the columns the same names, or analyze the files one at a time");
      }
      arm_of.push_back(found->second);
    }
    return arm_of;
  }

  Run read_run(const readers::Column& column, std::size_t row, const std::filesystem::path& file,
               std::uint64_t line) {
    if (std::isinf(column.values[row])) {
      return {.failure =
                  Failure{.cause = "the table gives inf",
                          .log = fmt::format("{}:{}", base::printable(file.string()), line)}};
    }
    if (!unit_) unit_ = column.unit;
    if (column.unit != *unit_) {
      throw base::usage_error(
          fmt::format("{} gives its values {}, but an earlier file gives them {}", file.string(),
                      readers::describe_unit(column.unit), readers::describe_unit(*unit_)),
          "give every file a unit of the same kind, or none");
    }
    return {.metrics = {readers::summarise({column.values[row]}, column.unit)}};
  }

  std::vector<std::filesystem::path> files_;
  std::map<std::string, std::size_t> numbers_;
  std::optional<std::string> unit_;
};

// For each name, the column that has it. Empty when the names are all new, and so only labels.
std::vector<std::size_t> columns_named(const std::vector<std::string>& names,
                                       const std::vector<std::string>& columns,
                                       const std::string& files) {
  const auto wrong = [&](const std::string& given, const char* fix) {
    return base::usage_error(fmt::format("--names gives {}, but the arms in {} are {}", given,
                                         files, base::join(columns, ", ")),
                             fix);
  };
  std::vector<std::size_t> named;
  for (const std::string& name : names) {
    const auto found = std::ranges::find_if(columns, [&](const std::string& column) {
      return base::lower_case(column) == base::lower_case(name);
    });
    if (found == columns.end()) continue;
    const auto column = static_cast<std::size_t>(found - columns.begin());
    if (std::ranges::count(named, column) > 0) throw wrong(name + " twice", "name each arm once");
    named.push_back(column);
  }
  if (!named.empty() && named.size() < names.size()) {
    throw wrong(base::join(names, ", "),
                "give only the columns' own names to choose among them, or only new names to "
                "rename them from left to right");
  }
  if (named.empty() ? names.size() != columns.size() : named.size() < 2) {
    throw wrong(base::counted(names.size(), "name"),
                "give a new name for each arm, or two or more of the columns' own, baseline first");
  }
  return named;
}

// The runs stay in the order in which they ran.
void select_arms(std::vector<Pair>& pairs, const std::vector<std::size_t>& columns) {
  for (Pair& pair : pairs) {
    for (Run& run : pair.runs) {
      run.arm = static_cast<std::size_t>(std::ranges::find(columns, run.arm) - columns.begin());
    }
    std::erase_if(pair.runs, [&](const Run& run) { return run.arm == columns.size(); });
  }
}

// Whether the order never varies, or repeats a short cycle for longer than a coin would.
bool follows_a_schedule(const std::vector<Pair>& pairs) {
  constexpr std::size_t longest_cycle = 6;
  constexpr std::size_t least_repeated_rows = 8;
  const auto same_order = [](const Pair& one, const Pair& other) {
    return std::ranges::equal(one.runs, other.runs, {}, &Run::arm, &Run::arm);
  };
  for (std::size_t cycle = 1; cycle <= longest_cycle; ++cycle) {
    if (cycle > 1 && pairs.size() < cycle + least_repeated_rows) break;
    const auto second_cycle = pairs.begin() + static_cast<std::ptrdiff_t>(cycle);
    if (std::equal(second_cycle, pairs.end(), pairs.begin(), same_order)) return true;
  }
  return false;
}

void keep_what_would_have_run(std::vector<Pair>& pairs, const Design& design,
                              const StopRule& rule) {
  Tracker tracker(design, rule);
  std::size_t taken = 0;
  for (; taken < pairs.size(); ++taken) {
    const std::vector<std::size_t> active = tracker.active_arms();
    if (active.empty()) break;
    std::erase_if(pairs[taken].runs, [&](const Run& run) {
      return std::ranges::find(active, run.arm) == active.end();
    });
    tracker.add(pairs[taken]);
  }
  pairs.resize(taken);
}

void keep_first_pairs(std::vector<Pair>& pairs, std::size_t wanted, const std::string& files) {
  if (pairs.size() < wanted) {
    throw base::usage_error(
        fmt::format("--pairs asks for {}, but there are only {} in {}",
                    base::counted(wanted, "pair"), pairs.size(), files),
        "give the missing rows, or leave out --pairs to judge those that exist");
  }
  if (pairs.size() > wanted) {
    base::warn(
        fmt::format("--pairs takes the first {} of {} rows in {} and ignores the other {}: "
                    "leave it out to judge them all",
                    wanted, pairs.size(), files, pairs.size() - wanted));
  }
  pairs.resize(wanted);
}

}  // namespace

History import_pairs(const std::vector<std::filesystem::path>& files, Design design,
                     const StopRule& rule, bool replay) {
  if (files.empty()) throw base::usage_error("no table is given", "name a file of pairs");
  JoinedTables joined;
  std::vector<std::string> names;
  for (const auto& file : files) {
    joined.add(file);
    names.push_back(base::printable(file.string()));
  }
  const std::string sources = base::join(names, ", ");
  if (design.arms.empty()) design.arms = joined.arms;
  if (const auto columns = columns_named(design.arms, joined.arms, sources); !columns.empty()) {
    select_arms(joined.pairs, columns);
  }
  design.randomised =
      design.randomised && joined.all_have_orders && !follows_a_schedule(joined.pairs);

  const std::size_t rows = joined.pairs.size();
  if (design.fixed_pairs) {
    keep_first_pairs(joined.pairs, static_cast<std::size_t>(*design.fixed_pairs), sources);
  } else if (replay) {
    keep_what_would_have_run(joined.pairs, design, rule);
  }
  History history{.design = std::move(design), .rule = rule};
  if (!replay) history.rule = {.max_pairs = INT_MAX, .gate = rule.gate};
  history.context = {{files.size() == 1 ? "file" : "files", sources},
                     {"rows used", fmt::format("{} of {}", joined.pairs.size(), rows)}};
  history.scales.push_back({.pairs = std::move(joined.pairs)});
  return history;
}

}  // namespace assay::experiment

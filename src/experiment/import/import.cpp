#include "experiment/import/import.hpp"

#include <algorithm>
#include <climits>
#include <string>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "base/console.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "experiment/analysis/tracker.hpp"
#include "experiment/import/formats.hpp"
#include "experiment/import/request.hpp"
#include "experiment/model/history.hpp"
#include "readers/benchmark/benchmark.hpp"

namespace assay::experiment {
namespace {

// What the flags make of an imported history, whatever its format. `files` is for messages.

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
                "give only the arms' own names to choose among them, or only new names to "
                "rename them in that order");
  }
  if (named.empty() ? names.size() != columns.size() : named.size() < 2) {
    throw wrong(base::counted(names.size(), "name"),
                "give a new name for each arm, or two or more of their own, baseline first");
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

void limit_pairs(History& history, bool replay, const std::string& files) {
  std::vector<Pair>& pairs = history.scales.at(0).pairs;
  Design& design = history.design;
  design.randomised = design.randomised && !follows_a_schedule(pairs);
  const std::size_t rows = pairs.size();
  if (design.fixed_pairs) {
    keep_first_pairs(pairs, static_cast<std::size_t>(*design.fixed_pairs), files);
  } else if (replay) {
    keep_what_would_have_run(pairs, design, history.rule);
  }
  history.context.emplace_back("rows used", fmt::format("{} of {}", pairs.size(), rows));
}

// The arms' own names choose among them and order them; new names rename them all.
void choose_arms(History& history, const std::vector<std::string>& names,
                 const std::string& files) {
  if (names.empty()) return;
  const auto chosen = columns_named(names, history.design.arms, files);
  history.design.arms = names;
  if (chosen.empty()) return;
  ScaleHistory& scale = history.scales.at(0);
  select_arms(scale.pairs, chosen);
  for (Unpaired& metric : scale.unpaired) {
    auto all = std::exchange(metric.arms, {});
    for (const std::size_t arm : chosen) metric.arms.push_back(std::move(all[arm]));
  }
}

// Without `replay` every pair counts. With it, they count until the history's rule stops.
void apply_stop_rule(History& history, bool replay, const std::string& files) {
  if (history.design.paired) {
    limit_pairs(history, replay, files);
  } else if (replay || history.design.fixed_pairs) {
    throw base::usage_error(fmt::format("{} needs pairs, but the runs in {} were not made in pairs",
                                        replay ? "--replay" : "--pairs", files),
                            "leave it out: unpaired runs are all judged, once");
  }
  if (!replay) history.rule = {.max_pairs = INT_MAX, .gate = history.rule.gate};
}

bool is_table_format(std::string_view format) {
  return format == "table" || format == "wide" || format == "long" || format == "list";
}

std::string format_of(const Source& source) {
  const std::string_view text = base::trim(source.text);
  if (text.empty())
    throw base::usage_error(source.name + " is empty", "check that it is the right file");
  if (holds_blocks(text)) return "logs";
  if (is_hyperfine(text)) return "hyperfine";
  if (auto reader = benchmark_reader_of(source.text)) return *reader;
  if (text.starts_with('{') || (text.starts_with('[') && text.ends_with(']'))) {
    throw base::usage_error(
        source.name + " is JSON, but neither hyperfine's nor that of a benchmark with a reader",
        "give a table with the columns arm and value; --from states the format");
  }
  return "table";
}

std::string shared_format(const std::vector<Source>& sources, const ImportRequest& request) {
  if (request.format) {
    if (readers::benchmark::is_reader_file(request.format->text)) return request.format->text;
    std::vector<std::string> formats{"wide", "long", "list", "hyperfine", "logs"};
    base::append(formats, readers::benchmark::reader_names());
    return formats[request.format->index_in(
        std::vector<std::string_view>(formats.begin(), formats.end()))];
  }
  const auto is_pattern = [](const base::Value& metric) {
    return metric.text.find('=') != std::string::npos;
  };
  const auto is_plain = [](const Source& source) { return !holds_blocks(source.text); };
  if (std::ranges::any_of(request.metrics, is_pattern) && std::ranges::all_of(sources, is_plain)) {
    return "text";
  }
  std::string format = format_of(sources.front());
  for (std::size_t i = 1; i < sources.size(); ++i) {
    if (const std::string other = format_of(sources[i]); other != format) {
      throw base::usage_error(fmt::format("{} reads as {}, but {} as {}", sources.front().name,
                                          format, sources[i].name, other),
                              "give files of one format; --from states it");
    }
  }
  return format;
}

void refuse_idle_flags(const ImportRequest& request, const std::string& format,
                       const std::string& files) {
  const auto refuse = [&](bool given, const char* flag) {
    if (!given) return;
    throw base::usage_error(fmt::format("{} does not apply to {}, read as {}", flag, files, format),
                            "leave it out, or state another format with --from");
  };
  const bool table = is_table_format(format);
  refuse(format != "logs" && request.expect, "--expect");
  refuse(format != "logs" && request.design.reduce, "--reduce");
  refuse(format == "logs" && request.table.unpaired, "--unpaired");
  refuse((format == "text" || format == "logs") && request.arms, "--arms");
  refuse(!table && request.table.form.separator, "--separator");
  refuse(!table && request.table.form.decimal_mark, "--decimal");
  refuse(!table && !request.table.columns.empty(), "--column");
}

History read_as(const std::string& format, std::vector<Source>& sources,
                const ImportRequest& request, const std::string& files) {
  if (format == "logs") return read_block_logs(sources, request, files);
  Measurements measurements;
  ImportRequest plain = request;
  if (format == "text") {
    read_matches(sources, pattern_metrics(request), measurements);
    plain.metrics.clear();
  } else if (is_table_format(format)) {
    read_tables(sources, request, format, measurements);
  } else if (format == "hyperfine") {
    read_hyperfine(sources, request, measurements);
  } else {
    read_benchmarks(sources, request, format, measurements);
  }
  // --names speaks of the arms in the order in which they were given.
  if (request.design.arms.empty()) measurements.prefer_a_named_baseline(false);
  return measurements.history(plain, files);
}

}  // namespace

History import_sources(std::vector<Source> sources, const ImportRequest& request) {
  if (sources.empty())
    throw base::usage_error("analyze needs a file", "name a table or a benchmark's output");
  std::vector<std::string> names;
  names.reserve(sources.size());
  for (const Source& source : sources) names.push_back(source.name);
  const std::string files = base::join(names, ", ");
  const std::string format = shared_format(sources, request);
  refuse_idle_flags(request, format, files);

  History history = read_as(format, sources, request, files);
  history.context = {{sources.size() == 1 ? "file" : "files", files}, {"read as", format}};
  choose_arms(history, request.design.arms, files);
  if (!history.design.paired) require_shared_rows(history, files);
  apply_stop_rule(history, request.replay, files);
  return history;
}

History import_files(const std::vector<std::string>& operands, const ImportRequest& request) {
  return import_sources(read_sources(operands), request);
}

}  // namespace assay::experiment

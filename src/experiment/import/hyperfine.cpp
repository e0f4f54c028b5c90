#include <algorithm>
#include <limits>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "base/json.hpp"
#include "base/nesting.hpp"
#include "base/secrets.hpp"
#include "base/text.hpp"
#include "experiment/import/formats.hpp"
#include "experiment/import/timed_commands.hpp"
#include "readers/number.hpp"

namespace assay::experiment {
namespace {

constexpr std::size_t hyperfine_size_limit = std::size_t{64} << 20;
constexpr std::size_t hyperfine_command_limit = 2000;
constexpr double failed_run = std::numeric_limits<double>::infinity();

base::Error bad_export(const Source& source, const std::string& cause) {
  return base::usage_error(source.name + ": " + cause,
                           "give the whole file that hyperfine --export-json wrote");
}

nlohmann::json parse_export(const Source& source) {
  if (source.text.size() > hyperfine_size_limit) {
    throw base::usage_error(source.name + " is over the 64 MiB that JSON may have",
                            "export fewer runs");
  }
  try {
    return base::parse_json(base::require_shallow(source.text, source.name));
  } catch (const nlohmann::json::exception& error) {
    const std::string_view cause = error.what();
    throw bad_export(source, readers::excerpt(cause.substr(cause.find(']') + 2), 200));
  }
}

TimedCommand read_timed_command(const nlohmann::json& result, const Source& source) {
  if (!result.is_object() || !result.contains("command") || !result["command"].is_string()) {
    throw bad_export(source, "a result names no command");
  }
  base::learn_secrets(result["command"].get_ref<const std::string&>());
  const std::string command = base::masked(result["command"].get_ref<const std::string&>());
  const auto words = base::words(command);
  TimedCommand timed{base::printable(base::join({words.begin(), words.end()}, " "))};
  const auto wrong = [&](const std::string& cause) {
    return bad_export(source, "'" + timed.command + "' " + cause);
  };
  const auto times = result.value("times", nlohmann::json());
  if (!times.is_array() || times.empty()) throw wrong("has no times of single runs");
  const auto beside_times = [&](const char* key) {
    auto list = result.value(key, nlohmann::json());
    if (!list.is_null() && (!list.is_array() || list.size() != times.size())) {
      throw wrong(
          fmt::format("has {} that do not match its {}", key, base::counted(times.size(), "time")));
    }
    return list;
  };
  const auto codes = beside_times("exit_codes");
  const auto memory = beside_times("memory_usage_byte");
  for (std::size_t run = 0; run < times.size(); ++run) {
    if (!times[run].is_number() || (!memory.is_null() && !memory[run].is_number())) {
      throw wrong(fmt::format("has no number for run {}", run + 1));
    }
    // A run that a signal ended has the code null.
    const bool failed = !codes.is_null() && codes[run] != 0;
    timed.times.push_back(failed ? failed_run : times[run].get<double>());
    if (!memory.is_null()) timed.memory.push_back(memory[run].get<double>());
  }
  const auto parameters = result.value("parameters", nlohmann::json::object());
  for (const auto& item : parameters.items()) {
    timed.parameters[base::printable(item.key())] = base::printable(base::masked(
        item.value().is_string() ? item.value().get<std::string>() : item.value().dump()));
  }
  return timed;
}

std::vector<TimedCommand> read_timed_commands(const Source& source) {
  const nlohmann::json root = parse_export(source);
  if (!root.is_object() || !root.contains("results") || !root["results"].is_array() ||
      root["results"].empty()) {
    throw bad_export(source, "it has no results");
  }
  if (root["results"].size() > hyperfine_command_limit) {
    throw base::usage_error(source.name + " has over 2000 results", "export fewer commands");
  }
  std::vector<TimedCommand> commands;
  for (const auto& result : root["results"]) commands.push_back(read_timed_command(result, source));
  return commands;
}

// Some versions report the peak of all runs so far. Only a fall shows that this one does not.
bool memory_is_per_run(const std::vector<TimedCommand>& commands) {
  std::vector<double> peaks;
  for (const TimedCommand& timed : commands) {
    if (timed.memory.empty()) return false;
    peaks.insert(peaks.end(), timed.memory.begin(), timed.memory.end());
  }
  return !std::ranges::is_sorted(peaks);
}

void add_timed_command(const TimedCommand& timed, const Source& source, bool with_memory,
                       Measurements& into) {
  const auto row = timed.row.empty() ? std::nullopt : std::optional(readers::Case{timed.row});
  const std::size_t arm = into.arm(timed.arm);
  if (std::ranges::min(timed.times) <= 0) {
    into.caveat(
        "hyperfine subtracted a shell's start-up and left no time: measure with --shell=none");
  }
  for (std::size_t run = 0; run < timed.times.size(); ++run) {
    into.add({&source, 0, arm, into.metric({.name = "wall", .row = row}), timed.times[run]}, "s");
    if (!with_memory) continue;
    into.add({&source, 0, arm, into.metric({.name = "memory", .exact = true, .row = row}),
              timed.times[run] == failed_run ? failed_run : timed.memory[run]},
             "B");
  }
}

}  // namespace

bool is_hyperfine(std::string_view text) {
  const auto has = [&](std::string_view part) { return text.find(part) != std::string_view::npos; };
  // With a line of text before it, it is a damaged export and still no table.
  return (text.starts_with('{') || has("\"times\":")) && has("\"results\"") && has("\"command\"");
}

void read_hyperfine(const std::vector<Source>& sources, const ImportRequest& request,
                    Measurements& into) {
  std::vector<std::vector<TimedCommand>> files;
  files.reserve(sources.size());
  for (const Source& source : sources) files.push_back(read_timed_commands(source));
  const bool with_memory = std::ranges::all_of(files, memory_is_per_run);
  for (const base::Value& metric : request.metrics) {
    if (metric.text != "memory" || with_memory) continue;
    throw metric.wrong(
        "is missing from hyperfine's export or never falls in it, as when a run inherits the peak "
        "of those before it",
        "measure it with assay compare --metric memory");
  }
  find_arms_and_rows(files, sources, request.arms);
  for (std::size_t i = 0; i < files.size(); ++i) {
    for (const TimedCommand& timed : files[i])
      add_timed_command(timed, sources[i], with_memory, into);
  }
}

}  // namespace assay::experiment

#include "workflow/job/tuning.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include <fmt/format.h>
#include <re2/re2.h>

#include "base/error.hpp"
#include "base/text.hpp"

namespace assay::workflow {
namespace {

enum class TuningKind : std::uint8_t { count, duration, rate, text, word, status_command };

// The back ends that take a key, as bits in the order of `Backend`.
constexpr unsigned on_native = 1, on_array = 2, on_hq = 4, on_flux = 8, on_local = 16;
constexpr unsigned on_slurm = on_native | on_array;
constexpr unsigned on_grid = on_slurm | on_hq | on_flux;

struct TuningKey {
  std::string_view name;
  TuningKind kind;
  unsigned nextflow;
  unsigned snakemake;
  std::string_view fallback;  ///< empty for none
};

// Where a manager has a default, it is that one, written out so that an upgrade cannot move it.
constexpr auto tuning_keys = std::to_array<TuningKey>({
    {"queue-size", TuningKind::count, on_grid, on_slurm, "100"},
    {"queue-size", TuningKind::count, on_local, 0, ""},
    {"poll-interval", TuningKind::duration, on_grid, 0, "5s"},
    {"poll-interval", TuningKind::duration, on_local, 0, "100ms"},
    {"poll-interval", TuningKind::duration, 0, on_slurm, "40s"},
    {"queue-stat-interval", TuningKind::duration, on_grid, 0, "1m"},
    {"exit-read-timeout", TuningKind::duration, on_grid, 0, "270s"},
    {"kill-batch-size", TuningKind::count, on_grid, 0, "100"},
    {"submit-rate-limit", TuningKind::rate, on_grid, on_slurm, ""},
    {"before-script", TuningKind::text, on_grid | on_local, 0, ""},
    {"status-command", TuningKind::status_command, 0, on_slurm, "sacct"},
    {"array-size", TuningKind::count, on_array, on_array, "100"},
    {"array-processes", TuningKind::text, on_array, 0, ".*"},
    {"array-processes", TuningKind::word, 0, on_array, "all"},
    {"driver-cpus", TuningKind::count, on_slurm | on_hq, on_slurm, "1"},
    {"driver-memory-mib", TuningKind::count, on_slurm | on_hq, on_slurm, ""},
    {"workers", TuningKind::count, on_hq, 0, "1"},
    {"worker-cpus", TuningKind::count, on_hq, 0, ""},
    {"worker-memory-mib", TuningKind::count, on_hq, 0, ""},
    {"worker-time", TuningKind::duration, on_hq, 0, "8h"},
    {"backlog", TuningKind::count, on_hq, 0, "1"},
    {"nodes", TuningKind::count, on_flux, 0, "1"},
    {"mpi", TuningKind::word, on_flux, 0, "pmi2"},
    {"start-timeout", TuningKind::duration, on_hq | on_flux, 0, "5m"},
    {"cpus", TuningKind::count, on_local, on_local, ""},
    {"memory-mib", TuningKind::count, on_local, on_local, ""},
});

// Nextflow's spellings, `1 min` and `30 sec`, are taken too.
std::optional<base::Seconds> tuning_duration(std::string text) {
  RE2::GlobalReplace(&text, " |(m)in|(s)ec", "\\1\\2");
  const auto value = base::parse_duration(text);
  if (!value || value->count() < 0.001 || *value > std::chrono::days(365)) return std::nullopt;
  return value;
}

// What the value should have been; empty if it is good.
std::string_view tuning_wanted(TuningKind kind, const std::string& value) {
  switch (kind) {
    case TuningKind::count:
      return RE2::FullMatch(value, "[1-9][0-9]{0,8}") ? "" : "a whole number from 1 to 999999999";
    case TuningKind::duration:
      return tuning_duration(value) ? "" : "a duration from 1ms to 365d, such as \"5s\"";
    case TuningKind::rate:
      return parse_submit_rate(value) ? "" : "a count over whole seconds, such as \"100/1m\"";
    case TuningKind::word:
      return RE2::FullMatch(value, R"(\w[\w,]{0,999})") ? "" : "names of letters, digits and _";
    case TuningKind::status_command:
      return value == "sacct" || value == "squeue" ? "" : R"("sacct" or "squeue")";
    case TuningKind::text:
      break;
  }
  const bool fits =
      !value.empty() && value.size() <= 16384 && value.find('\0') == std::string::npos;
  return fits ? "" : "text of 1 to 16384 bytes";
}

}  // namespace

Tuning::Tuning(const Campaign& campaign, Backend backend) {
  const Manager manager = campaign.pipeline.manager;
  const auto index = static_cast<std::size_t>(backend);
  const std::string where =
      fmt::format("{}: back end {}", campaign.file.string(), backend_names[index]);
  std::map<std::string, TuningKind> kinds;
  std::vector<std::string> names;
  for (const TuningKey& key : tuning_keys) {
    if (((manager == Manager::nextflow ? key.nextflow : key.snakemake) >> index & 1U) == 0)
      continue;
    names.emplace_back(key.name);
    kinds[names.back()] = key.kind;
    if (!key.fallback.empty()) values_[names.back()] = key.fallback;
  }
  for (const auto& [name, value] : campaign.backends.at(backend).tuning) {
    if (!kinds.contains(name)) {
      const auto near = base::nearest(name, names);
      throw base::usage_error(
          fmt::format("{} has no setting '{}' under {}", where, base::printable(name),
                      manager_names[static_cast<std::size_t>(manager)]),
          near ? "did you mean " + *near + "?" : "its settings are " + base::join(names, ", "));
    }
    if (const auto wanted = tuning_wanted(kinds[name], value); !wanted.empty()) {
      throw base::usage_error(
          fmt::format("{}: {} cannot be '{}'", where, name, base::printable(value.substr(0, 80))),
          fmt::format("give {}", wanted));
    }
    values_[name] = value;
  }
  if (backend != Backend::jobarray) return;
  const int size = std::stoi(values_["array-size"]);
  if (size < 2 || size > std::stoi(values_["queue-size"])) {
    throw base::usage_error(fmt::format("{}: an array of {} cannot be submitted with a queue of {}",
                                        where, size, values_["queue-size"]),
                            "give an array-size from 2 to queue-size");
  }
}

std::optional<std::string> Tuning::text(const std::string& key) const {
  const auto found = values_.find(key);
  if (found == values_.end()) return std::nullopt;
  return found->second;
}

std::optional<base::Seconds> Tuning::duration(const std::string& key) const {
  return tuning_duration(text(key).value_or(""));
}

std::optional<SubmitRate> parse_submit_rate(const std::string& text) {
  std::int64_t count = 0;
  std::string span;
  if (!RE2::FullMatch(text, "([1-9][0-9]{0,8}) */(.+)", &count, &span)) return std::nullopt;
  const auto time = tuning_duration(span);
  if (!time || time->count() != std::floor(time->count())) return std::nullopt;
  return SubmitRate{count, std::llround(time->count())};
}

std::optional<SubmitRate> Tuning::rate() const {
  return parse_submit_rate(text("submit-rate-limit").value_or(""));
}

}  // namespace assay::workflow

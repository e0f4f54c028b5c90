#include <algorithm>

#include <fmt/format.h>

#include "base/decode.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "workflow/analysis/figures.hpp"

namespace assay::workflow {
namespace {

Snapshot snapshot_in_run(const std::filesystem::path& folder, const std::string& name) {
  const auto path = file_in_run(folder, name);
  return parse_sdiag(base::read_text_file(path, largest_sdiag), path.string());
}

Rpcs rpcs_of_type(const RpcDelta& delta, const std::string& type) {
  const auto found = delta.by_type.find(type);
  return found == delta.by_type.end() ? Rpcs{} : found->second;
}

// The names of the samples strictly inside the window, by their time.
std::map<double, std::string> samples_inside(const std::filesystem::path& folder,
                                             const Instants& times) {
  std::map<double, std::string> samples;
  std::error_code absent;
  for (const auto& entry :
       std::filesystem::directory_iterator(file_in_run(folder, samples_folder), absent)) {
    const std::string stem = entry.path().stem().string();
    if (!stem.starts_with("sdiag_") || entry.path().extension() != ".txt") continue;
    const auto time = base::to_number<double>(stem.substr(6));
    if (time && *time > times.before + 0.001 && *time < times.after - 0.001) {
      samples[*time] = fmt::format("{}/{}", samples_folder, entry.path().filename().string());
    }
  }
  return samples;
}

void add_to_series(ControllerLoad& load, double seconds, const Snapshot& previous,
                   const Snapshot& sample, const RunRecord& record) {
  // Step by step, since a reset that midnight's roll has since hidden shows only as a fall here.
  const RpcDelta step =
      rpcs_between(previous, sample, record.user, record.roll_seconds.value_or(0));
  const LoadSample last = load.series.back();
  load.series.push_back({seconds, last.user + step.user.count, last.root + step.root.count});
  load.peak_threads = std::max(load.peak_threads, sample.server_threads);
  load.peak_agent_queue = std::max(load.peak_agent_queue, sample.agent_queue);
}

void check_series_gaps(ControllerLoad& load, const RunRecord& record, double walltime) {
  for (std::size_t at = 1; at < load.series.size() && load.series_fault.empty(); ++at) {
    const double gap = std::min(load.series[at].seconds, walltime) - load.series[at - 1].seconds;
    if (gap <= 2 * record.sample_seconds) continue;
    load.series_fault = fmt::format("sdiag was not sampled for {:.0f} s, over twice its {:g} s",
                                    gap, record.sample_seconds);
  }
}

}  // namespace

ControllerLoad measure_load(const std::filesystem::path& folder, const RunRecord& record,
                            double endpoint) {
  const Instants& times = record.times;
  Snapshot previous = snapshot_in_run(folder, before_name);
  const Snapshot after = snapshot_in_run(folder, after_name);
  ControllerLoad load;
  const double roll = record.roll_seconds.value_or(0);
  load.window = rpcs_between(previous, after, record.user, roll);
  load.background = load.window.all.count - load.window.user.count - load.window.root.count;
  // An observer that is root shares its row with every node, so only sdiag's own type tells.
  load.observer = rpcs_of_type(load.window, "REQUEST_STATS_INFO");
  const auto own_row = std::ranges::find(previous.by_user, record.observer, &UserRow::name);
  if (own_row != previous.by_user.end() && own_row->uid != 0) {
    load.observer = rpcs_between(previous, after, record.observer, roll).user;
    load.background -= load.observer.count;
  }
  // The tables by type and by user can be a call or two apart.
  load.background = std::max<std::int64_t>(load.background, 0);
  load.series.push_back({times.before - times.t0, 0, 0});
  for (const auto& [time, name] : samples_inside(folder, times)) {
    Snapshot sample;
    try {
      sample = snapshot_in_run(folder, name);
      row_of(sample, record.user);
    } catch (const base::Error& error) {
      load.series_fault = error.what();
      continue;
    }
    add_to_series(load, time - times.t0, previous, sample, record);
    previous = std::move(sample);
  }
  add_to_series(load, times.after - times.t0, previous, after, record);
  check_series_gaps(load, record, endpoint - times.t0);
  return load;
}

std::optional<std::int64_t> own_jobs(const MeasuredRun& run) {
  if (run.record.backend == Backend::hyperqueue) return std::nullopt;
  if (run.record.backend == Backend::flux || run.record.backend == Backend::local) return 1;
  // A task that the manager ran itself, such as Snakemake's `all`, has no id and is no job.
  if (run.work.rows_with_id > 0) return 1 + run.work.rows_with_id;
  return 1 + run.work.gate.attempts + run.work.gate.after;
}

std::int64_t ended_jobs(const MeasuredRun& run) {
  return rpcs_of_type(run.load.window, "REQUEST_COMPLETE_BATCH_SCRIPT").count;
}

}  // namespace assay::workflow

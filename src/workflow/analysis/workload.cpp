#include <algorithm>
#include <array>
#include <cmath>
#include <unordered_map>

#include <fmt/format.h>

#include "base/error.hpp"
#include "base/hash.hpp"
#include "stats/describe.hpp"
#include "workflow/analysis/figures.hpp"
#include "workflow/job/tuning.hpp"

namespace assay::workflow {
namespace {

constexpr int timeline_steps = 120;
constexpr std::array<const char*, 5> status_labels{"COMPLETED", "FAILED", "ABORTED", "CACHED",
                                                   "OPEN"};

void keep_least(std::optional<double>& least, const std::optional<double>& value) {
  if (value && (!least || *value < *least)) least = value;
}

// A sum that leaves out a task which succeeded would pass for the whole, so then there is none.
struct WholeSum {
  double sum = 0;
  bool whole = true;

  void add(const Task& task, const std::optional<double>& factor) {
    if (task.realtime && factor) {
      sum += *task.realtime * *factor;
    } else if (task.status == TaskStatus::completed) {
      whole = false;
    }
  }
  std::optional<double> value() const { return whole ? std::optional(sum) : std::nullopt; }
};

std::optional<double> least_submit_gap(const RunRecord& record) {
  const auto limit = record.tuning.find("submit-rate-limit");
  const auto rate = limit == record.tuning.end() ? std::nullopt : parse_submit_rate(limit->second);
  if (!rate) return std::nullopt;
  return static_cast<double>(rate->seconds) / static_cast<double>(rate->count);
}

class WorkloadMeter {
 public:
  explicit WorkloadMeter(const RunRecord& record)
      : record_(record),
        as_jobs_(record.backend == Backend::native || record.backend == Backend::jobarray) {}

  void take(const Task& task) {
    ++work_.statuses[status_labels.at(static_cast<std::size_t>(task.status))];
    keep_least(work_.first_submit, task.submit);
    keep_least(work_.first_start, task.start);
    if (task.process == record_.endpoint.process) {
      keep_least(work_.first_endpoint_start, task.start);
    }
    work_.peak_bytes = std::max(work_.peak_bytes, task.peak_bytes);
    task_seconds_.add(task, 1);
    core_seconds_.add(task, task.cpus);
    cpu_seconds_.add(task, task.cpu_percent ? *task.cpu_percent / 100 : task.cpu_percent);
    if (task.submit) submits_.push_back(*task.submit);
    if (task.start) starts_.push_back(*task.start);
    if (task.complete) ends_.push_back(*task.complete);
    take_submission(task);
  }

  Workload finish(const GateState& gate) {
    work_.gate = gate;
    work_.task_seconds = task_seconds_.value();
    work_.core_seconds = core_seconds_.value();
    work_.cpu_seconds = cpu_seconds_.value();
    if (!jobs_.empty()) work_.submissions = static_cast<std::int64_t>(jobs_.size());
    const double walltime = *gate.time - record_.times.t0;
    work_.pace = binding_pace(std::move(spans_), least_submit_gap(record_), walltime);
    for (auto* times : {&submits_, &starts_, &ends_}) std::ranges::sort(*times);
    for (int step = 0; step <= timeline_steps; ++step) {
      const double seconds = walltime * step / timeline_steps;
      const double instant = step == timeline_steps ? *gate.time : record_.times.t0 + seconds;
      const auto reached = [&](const std::vector<double>& times) {
        return std::ranges::upper_bound(times, instant) - times.begin();
      };
      work_.timeline.push_back({seconds, reached(submits_), reached(starts_), reached(ends_)});
    }
    return std::move(work_);
  }

 private:
  void take_submission(const Task& task) {
    if (!task.submit) return;
    const SubmitSpan span{*task.submit, task.complete.value_or(record_.times.after)};
    std::size_t index = spans_.size();
    if (as_jobs_) {
      if (task.native_id.empty()) return;
      const auto job = task.native_id.substr(0, task.native_id.find_first_of("_;"));
      index = jobs_.try_emplace(std::string(job), index).first->second;
    }
    if (index == spans_.size()) spans_.push_back(span);
    spans_[index] = {std::min(spans_[index].submit, span.submit),
                     std::max(spans_[index].end, span.end)};
  }

  const RunRecord& record_;
  bool as_jobs_;
  Workload work_;
  WholeSum task_seconds_;
  WholeSum core_seconds_;
  WholeSum cpu_seconds_;
  std::vector<double> submits_;
  std::vector<double> starts_;
  std::vector<double> ends_;
  std::vector<SubmitSpan> spans_;
  std::unordered_map<std::string, std::size_t> jobs_;  ///< a job's place in `spans_`
};

constexpr double binding_share = 0.5;
constexpr double pace_tolerance = 0.25;
constexpr std::size_t fewest_steady_gaps = 20;

// The gaps before submissions that found room. One that filled the queue to its peak waited for a
// task to end, which is the pace of the work and not of submitting.
std::vector<double> unforced_gaps(const std::vector<SubmitSpan>& spans) {
  std::vector<double> ends;
  ends.reserve(spans.size());
  for (const SubmitSpan& span : spans) ends.push_back(span.end);
  std::ranges::sort(ends);
  const auto in_flight = [&](std::size_t at) {
    return static_cast<std::ptrdiff_t>(at + 1) -
           (std::ranges::upper_bound(ends, spans[at].submit) - ends.begin());
  };
  std::ptrdiff_t peak = 0;
  for (std::size_t at = 0; at < spans.size(); ++at) peak = std::max(peak, in_flight(at));
  std::vector<double> gaps;
  for (std::size_t at = 1; at < spans.size(); ++at) {
    if (in_flight(at) < peak) gaps.push_back(spans[at].submit - spans[at - 1].submit);
  }
  return gaps;
}

}  // namespace

Workload measure_workload(const std::filesystem::path& folder, const RunRecord& record) {
  const auto path = file_in_run(folder, frozen_trace_name);
  if (!exists(path) && std::filesystem::exists(path.string() + ".xz")) {
    throw base::usage_error(path.string() + ".xz is packed", "unpack it with xz -dk");
  }
  Gate gate(record.endpoint);
  WorkloadMeter meter(record);
  std::int64_t rows_with_id = 0;
  const bool half_line = read_trace(path, record.endpoint.trace, [&](const Task& task) {
    if (!task.native_id.empty()) ++rows_with_id;
    if (gate.take(task)) meter.take(task);
  });
  if (!gate.state().time) {
    throw base::usage_error(
        fmt::format("no task of {} succeeded in {}", record.endpoint.process, path.string()),
        "name the endpoint as the trace does");
  }
  Workload work = meter.finish(gate.state());
  work.gate_faults = gate.faults();
  work.half_line = half_line;
  work.rows_with_id = rows_with_id;
  work.sha256 = base::sha256_of_file(path);
  return work;
}

std::optional<SubmitPace> binding_pace(std::vector<SubmitSpan> spans,
                                       std::optional<double> least_gap, double walltime) {
  if (spans.size() < 2 || walltime <= 0) return std::nullopt;
  if (least_gap) {
    const double share = *least_gap * static_cast<double>(spans.size() - 1) / walltime;
    // Submissions that outran the limit show that it did not apply to them.
    if (share >= binding_share && share <= 1) return SubmitPace{60 / *least_gap, share};
  }
  std::ranges::sort(spans, {}, &SubmitSpan::submit);
  std::vector<double> gaps = unforced_gaps(spans);
  if (gaps.empty()) return std::nullopt;
  const double usual = stats::median(gaps);
  std::erase_if(gaps, [&](double gap) { return std::abs(gap - usual) > pace_tolerance * usual; });
  if (gaps.size() < fewest_steady_gaps) return std::nullopt;
  const double share = stats::mean(gaps) * static_cast<double>(gaps.size()) / walltime;
  return share >= binding_share ? std::optional(SubmitPace{60 / usual, share}) : std::nullopt;
}

}  // namespace assay::workflow

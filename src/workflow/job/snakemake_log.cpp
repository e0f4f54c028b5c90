#include "workflow/job/snakemake_log.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include <fmt/format.h>
#include <re2/re2.h>

#include "base/file.hpp"
#include "base/text.hpp"

namespace assay::workflow {
namespace {

struct SnakemakePatterns {
  static RE2::Options bytes() { return {RE2::Latin1}; }
  RE2 date{R"( *\[\w{3} \w{3} [ \d]\d \d\d:\d\d:\d\d \d{4}\])", bytes()};
  RE2 rule{R"( *(?:local)?(?:rule|checkpoint) (\S+):)", bytes()};
  RE2 message{R"( *Job (\d+): .*)", bytes()};
  RE2 error{R"( *Error in rule (\S+):)", bytes()};
  RE2 finished{R"(Finished jobid: (\d+) \(Rule: (\S+)\))", bytes()};
  RE2 id{R"( +jobid: (\d+))", bytes()};
  RE2 wildcards{R"( +wildcards: (.*))", bytes()};
  RE2 threads{R"( +threads: (\d+))", bytes()};
  RE2 partition{R"( +resources: (?:.*, )?slurm_partition=(\S+?)(?:, .*)?)", bytes()};
  RE2 submitted{R"(Job (\S+) has been submitted with SLURM jobid (\d+) .*)", bytes()};
  RE2 array{R"(Submitted array job with Snakemake IDs ([\d,]+) and SLURM job ID (\d+)\. )"
            R"(The individual task IDs are (\d{1,9})-\d+\.)",
            bytes()};
  RE2 note{R"((\d{1,15})\n(?:(\d{1,15}) (\d{1,3})\n)?)", bytes()};
};

const SnakemakePatterns& snakemake_patterns() {
  static const SnakemakePatterns patterns;
  return patterns;
}

template <typename... Parts>
bool log_line_is(std::string_view line, const RE2& pattern, Parts*... parts) {
  return RE2::FullMatch({line.data(), line.size()}, pattern, parts...);
}

// The format has no quoting.
std::string trace_cell(std::string text) {
  std::ranges::replace(text, '\t', ' ');
  return text.empty() ? "-" : base::printable(text);
}

template <typename Number>
std::string trace_cell(std::optional<Number> number) {
  return number ? std::to_string(*number) : "-";
}

}  // namespace

std::string SnakemakeLog::take(std::string_view line, std::int64_t now) {
  const SnakemakePatterns& is = snakemake_patterns();
  std::string id;
  std::string rule;
  // Each event follows a line with the date, which tells it from a quoted command or message.
  if (std::exchange(after_date_, log_line_is(line, is.date))) {
    announced_.reset();
    described_.clear();
    failed_rule_.clear();
    if (log_line_is(line, is.finished, &id, &rule)) return end_task(id, rule, "COMPLETED", now);
    if (log_line_is(line, is.rule, &rule)) {
      announced_ = Attempt{.rule = rule, .threads = 1, .submit = now};
    } else if (log_line_is(line, is.message, &id)) {
      open_[id] = Attempt{.submit = now};
    } else {
      log_line_is(line, is.error, &failed_rule_);
    }
  } else if (!failed_rule_.empty() && log_line_is(line, is.id, &id)) {
    rule = std::exchange(failed_rule_, "");
    if (open_.contains(id)) return end_task(id, rule, "FAILED", now);
  } else if (!take_submission(line, now)) {
    take_detail(line);
  }
  return "";
}

void SnakemakeLog::take_detail(std::string_view line) {
  const SnakemakePatterns& is = snakemake_patterns();
  if (announced_ && log_line_is(line, is.id, &described_)) {
    open_[described_] = *std::exchange(announced_, std::nullopt);
    return;
  }
  if (!line.starts_with(' ')) described_.clear();
  const auto task = open_.find(described_);
  if (task == open_.end()) return;
  log_line_is(line, is.wildcards, &task->second.wildcards);
  if (int threads = 0; log_line_is(line, is.threads, &threads)) task->second.threads = threads;
  if (std::string name; log_line_is(line, is.partition, &name)) partitions_.insert(name);
}

bool SnakemakeLog::take_submission(std::string_view line, std::int64_t now) {
  const auto submit = [&](std::string_view id, std::string slurm_id) {
    Attempt& task = open_[std::string(id)];
    task.slurm_id = std::move(slurm_id);
    task.submit = now;
  };
  std::string ids;
  std::string job;
  if (log_line_is(line, snakemake_patterns().submitted, &ids, &job)) {
    submit(ids, job);
    return true;
  }
  std::int64_t index = 0;
  if (!log_line_is(line, snakemake_patterns().array, &ids, &job, &index)) return false;
  for (const auto id : base::split(ids, ',')) submit(id, fmt::format("{}_{}", job, index++));
  return true;
}

std::string SnakemakeLog::end_task(const std::string& id, const std::string& rule,
                                   std::string_view status, std::optional<std::int64_t> now) {
  std::optional<std::int64_t> submit;
  std::optional<std::int64_t> start;
  std::optional<std::int64_t> end;
  std::optional<int> exit;
  Attempt task;
  if (auto known = open_.extract(id)) {
    task = std::move(known.mapped());
    submit = task.submit;
  }
  if (task.slurm_id.empty()) {
    start = submit;
    end = now;
  } else if (!notes_.empty()) {
    std::array<std::string, 3> noted;
    log_line_is(base::read_if_present(notes_ / task.slurm_id, 100), snakemake_patterns().note,
                &noted[0], &noted[1], &noted[2]);
    start = base::to_number<std::int64_t>(noted[0]);
    end = base::to_number<std::int64_t>(noted[1]);
    exit = base::to_number<int>(noted[2]);
  }
  if (status == "COMPLETED") exit = 0;
  std::optional<std::int64_t> realtime;
  if (start && end && *end >= *start) realtime = *end - *start;
  // Without the block of a rule, only the id tells its tasks apart.
  const std::string tag = task.rule.empty() ? "job " + id : task.wildcards;
  return base::join(
             {std::to_string(++rows_), trace_cell(task.slurm_id), trace_cell(rule), trace_cell(tag),
              trace_cell(tag.empty() ? rule : rule + " (" + tag + ")"), std::string(status),
              trace_cell(exit), std::to_string(++attempts_[id]), trace_cell(submit),
              trace_cell(start), trace_cell(now), trace_cell(realtime), trace_cell(task.threads)},
             "\t") +
         "\n";
}

std::string SnakemakeLog::abort_open_tasks() {
  std::string text;
  for (const auto& [id, task] : std::map(open_)) {
    if (!task.rule.empty()) text += end_task(id, task.rule, "ABORTED", std::nullopt);
  }
  return text;
}

std::vector<std::string> SnakemakeLog::open_jobs() const {
  std::vector<std::string> jobs;
  for (const auto& [id, task] : open_) {
    if (!task.slurm_id.empty()) jobs.push_back(task.slurm_id);
  }
  return jobs;
}

}  // namespace assay::workflow

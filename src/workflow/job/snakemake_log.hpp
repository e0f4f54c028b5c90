#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace assay::workflow {

/// Turns the log of Snakemake 9, line by line, into the rows of a raw Nextflow trace.
class SnakemakeLog {
 public:
  static constexpr std::string_view header =
      "task_id\tnative_id\tprocess\ttag\tname\tstatus\texit\tattempt\tsubmit\tstart\tcomplete\t"
      "realtime\tcpus\n";

  /// `notes` is the folder of what Slurm jobs noted on their nodes; empty for none.
  explicit SnakemakeLog(std::filesystem::path notes = {}) : notes_(std::move(notes)) {}

  /// `now` is when the line appeared, in milliseconds since 1970. Returns a row, or nothing.
  std::string take(std::string_view line, std::int64_t now);
  /// The rows of the tasks that never ended.
  std::string abort_open_tasks();

  /// The Slurm jobs whose end the log does not show.
  std::vector<std::string> open_jobs() const;
  /// The partitions that tasks asked for.
  const std::set<std::string>& partitions() const { return partitions_; }
  std::int64_t rows() const { return rows_; }

 private:
  struct Attempt {
    std::string rule;  ///< empty until its end, for a rule with a `message`
    std::string wildcards;
    std::string slurm_id;
    std::optional<int> threads;
    std::int64_t submit = 0;
  };

  void take_detail(std::string_view line);
  bool take_submission(std::string_view line, std::int64_t now);
  std::string end_task(const std::string& id, const std::string& rule, std::string_view status,
                       std::optional<std::int64_t> now);

  std::filesystem::path notes_;
  std::map<std::string, Attempt> open_;  ///< by Snakemake's id, which a retry keeps
  std::map<std::string, int> attempts_;
  std::optional<Attempt> announced_;  ///< a block whose id is yet to come
  std::string described_;             ///< the id of the block that is being read
  std::string failed_rule_;
  std::set<std::string> partitions_;
  bool after_date_ = false;
  std::int64_t rows_ = 0;
};

}  // namespace assay::workflow

#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "workflow/job/job.hpp"

// What a run's folder says of its jobs. The files are the benchmark user's, so no link is followed.
namespace assay::workflow {

inline constexpr const char* hyperqueue_folder = "hyperqueue";

/// The whole lines of a file that grows, each once. A line is cut at 1 MiB.
class GrowingFile {
 public:
  /// `name` is below `folder`.
  GrowingFile(std::filesystem::path folder, std::filesystem::path name)
      : folder_(std::move(folder)), name_(std::move(name)) {}

  /// A missing file, a link and a pipe have no lines.
  void read_on(const std::function<void(std::string_view)>& visit);

 private:
  std::filesystem::path folder_;
  std::filesystem::path name_;
  std::uint64_t offset_ = 0;
  std::string begun_;
};

/// Snakemake's own log, which unlike its stderr holds no task's output.
std::optional<GrowingFile> find_snakemake_log(const std::filesystem::path& folder);

/// The Slurm jobs that the run submitted and did not see end.
std::vector<std::string> leftover_jobs(const JobSetting& setting);
/// Takes these out of `leftover_jobs`.
void note_cancelled(const std::filesystem::path& folder, const std::vector<std::string>& jobs);

}  // namespace assay::workflow

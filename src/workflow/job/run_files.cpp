#include "workflow/job/run_files.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <map>
#include <set>

#include <re2/re2.h>

#include "base/file.hpp"
#include "base/text.hpp"
#include "workflow/job/invocation.hpp"
#include "workflow/job/snakemake_log.hpp"

namespace assay::workflow {
namespace {

constexpr const char* cancelled_jobs_name = "cancelled-jobs.txt";
using JobIds = std::set<std::string>;

base::Descriptor open_run_file(const std::filesystem::path& folder,
                               const std::filesystem::path& name) {
  constexpr int flags = O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC;
  base::Descriptor file(open(folder.c_str(), flags));
  for (const auto& part : name) file = base::Descriptor(openat(file.get(), part.c_str(), flags));
  struct stat status{};
  if (fstat(file.get(), &status) != 0 || !S_ISREG(status.st_mode)) file.close();
  return file;
}

// Nextflow cancels the tasks that it calls ABORTED, but only after it has written their rows.
JobIds nextflow_open_jobs(const std::filesystem::path& folder) {
  static const RE2 submitted(R"(\[SLURM\] submitted process .* > jobId: (\d+); workDir: )",
                             RE2::Latin1);
  // An array is logged once by its id, and then each of its tasks without one.
  std::map<std::string, std::int64_t> tasks_left;
  std::string latest;
  bool said_goodbye = false;
  bool kill_failed = false;
  GrowingFile(folder, nextflow_log_name).read_on([&](std::string_view line) {
    if (RE2::PartialMatch({line.data(), line.size()}, submitted, &latest)) {
      tasks_left[latest] = 0;
    } else if (!latest.empty() && line.find("ubmitted process > ") != std::string_view::npos) {
      ++tasks_left[latest];
    }
    said_goodbye |= line.ends_with("Execution complete -- Goodbye");
    kill_failed |= line.find("Unable to kill pending jobs") != std::string_view::npos;
  });
  GrowingFile(folder, live_trace_name).read_on([&](std::string_view line) {
    const auto cells = base::split(line, '\t');
    if (cells.size() < 7) return;
    const std::string_view status = cells[6];
    const bool ended = status == "COMPLETED" || status == "FAILED" ||
                       (status == "ABORTED" && said_goodbye && !kill_failed);
    const auto job = tasks_left.find(std::string(cells[2].substr(0, cells[2].find('_'))));
    if (ended && job != tasks_left.end() && --job->second <= 0) tasks_left.erase(job);
  });
  JobIds jobs;
  for (const auto& [id, count] : tasks_left) jobs.insert(id);
  return jobs;
}

JobIds snakemake_open_jobs(const std::filesystem::path& folder) {
  SnakemakeLog log;
  if (auto file = find_snakemake_log(folder)) {
    file->read_on([&](std::string_view line) { log.take(line, 0); });
  }
  const auto jobs = log.open_jobs();
  return {jobs.begin(), jobs.end()};
}

// HyperQueue keeps a folder for each allocation, with the id and no newline in a file.
JobIds hyperqueue_jobs(const std::filesystem::path& folder) {
  JobIds jobs;
  std::error_code fault;
  for (std::filesystem::recursive_directory_iterator entry(folder / hyperqueue_folder, fault), end;
       !fault && entry != end; entry.increment(fault)) {
    if (entry->path().filename() != "jobid") continue;
    const auto file = open_run_file(folder, entry->path().lexically_relative(folder));
    std::string id(32, '\0');
    id.resize(
        static_cast<std::size_t>(std::max<ssize_t>(0, read(file.get(), id.data(), id.size()))));
    if (base::to_number<std::uint32_t>(base::trim(id))) jobs.emplace(base::trim(id));
  }
  return jobs;
}

}  // namespace

void GrowingFile::read_on(const std::function<void(std::string_view)>& visit) {
  constexpr std::size_t line_limit = 1 << 20;
  const base::Descriptor file = open_run_file(folder_, name_);
  std::string block(1 << 16, '\0');
  for (ssize_t count = 0;
       (count = pread(file.get(), block.data(), block.size(), static_cast<off_t>(offset_))) > 0;) {
    offset_ += static_cast<std::uint64_t>(count);
    const auto pieces = base::split({block.data(), static_cast<std::size_t>(count)}, '\n');
    for (std::size_t index = 0; index < pieces.size(); ++index) {
      begun_ += pieces[index].substr(0, line_limit - begun_.size());
      if (index + 1 == pieces.size()) break;
      visit(begun_);
      begun_.clear();
    }
  }
}

// Logs are named by their time, so a later one is that of a Snakemake inside a task.
std::optional<GrowingFile> find_snakemake_log(const std::filesystem::path& folder) {
  const auto logs = std::filesystem::path(manager_work_folder) / ".snakemake/log";
  std::set<std::filesystem::path> names;
  std::error_code fault;
  for (std::filesystem::directory_iterator entry(folder / logs, fault), end; !fault && entry != end;
       entry.increment(fault)) {
    if (entry->path().string().ends_with(".snakemake.log")) names.insert(entry->path().filename());
  }
  if (names.empty()) return std::nullopt;
  return GrowingFile(folder, logs / *names.begin());
}

void note_cancelled(const std::filesystem::path& folder, const std::vector<std::string>& jobs) {
  if (jobs.empty()) return;
  base::File(folder / cancelled_jobs_name, O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW)
      .write(base::join(jobs, "\n") + "\n");
}

std::vector<std::string> leftover_jobs(const JobSetting& setting) {
  JobIds jobs;
  if (setting.backend == Backend::hyperqueue) {
    jobs = hyperqueue_jobs(setting.folder);
  } else if (setting.backend == Backend::native || setting.backend == Backend::jobarray) {
    const bool nextflow = setting.campaign.pipeline.manager == Manager::nextflow;
    jobs = (nextflow ? nextflow_open_jobs : snakemake_open_jobs)(setting.folder);
  }
  GrowingFile(setting.folder, cancelled_jobs_name).read_on([&](std::string_view id) {
    jobs.erase(std::string(id));
  });
  return {jobs.begin(), jobs.end()};
}

}  // namespace assay::workflow

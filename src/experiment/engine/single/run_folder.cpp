#include "experiment/engine/single/run_folder.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <fmt/format.h>

#include "base/console.hpp"
#include "base/file.hpp"
#include "base/signals.hpp"
#include "cluster/allocation.hpp"
#include "experiment/engine/single/result.hpp"
#include "launch/kept_tables.hpp"
#include "launch/registry.hpp"

namespace assay::experiment {
namespace {

namespace fs = std::filesystem;

void release_jobs_of_dead_runs(const fs::path& runs) {
  std::error_code ignored;
  for (const auto& run : fs::directory_iterator(runs, ignored)) {
    if (!fs::exists(run.path() / "allocation.json", ignored) || base::FolderLock::owner(run.path()))
      continue;
    try {
      cluster::release_leftover(run.path());
      fs::remove_all(run.path(), ignored);
    } catch (const base::Error& error) {
      if (base::is_stop(error)) throw;
      base::warn(fmt::format("cannot release the job of the killed run in {}: {}",
                             run.path().string(), error.what()));
    }
  }
}

fs::path temporary_run_folder(const Spec& spec, const std::string& mark) {
  const fs::path runs = launch::state_folder() / "runs";
  std::error_code ignored;
  fs::create_directories(runs, ignored);
  if (access(runs.c_str(), W_OK) == 0) return runs / mark;
  const bool local = spec.where.kind == cluster::Kind::local;
  return (local ? fs::temp_directory_path() : fs::current_path()) / (".assay-run-" + mark);
}

}  // namespace

RunFolder::RunFolder(const Spec& spec, const std::string& mark)
    : path_(spec.out ? fs::absolute(*spec.out) : temporary_run_folder(spec, mark)),
      temporary_(!spec.out) {
  base::make_folder(path_, base::Exit::usage);
  if (spec.where.kind == cluster::Kind::local) return;
  release_jobs_of_dead_runs(launch::state_folder() / "runs");
  if (!spec.where.job) lock_.emplace(path_);
}

RunFolder::~RunFolder() {
  lock_.reset();
  std::error_code ignored;
  fs::remove(path_ / "live", ignored);
  if (temporary_ && !fs::exists(path_ / "allocation.json", ignored)) fs::remove_all(path_, ignored);
}

void RunFolder::keep(const SingleRun& run) const {
  if (temporary_) return;
  std::string name = "report";
  for (int number = 2; fs::exists(path_ / (name + ".html")) || fs::exists(path_ / (name + ".json"));
       ++number) {
    name = fmt::format("report-{}", number);
  }
  if (run.outcome) launch::keep_table(path_, name, *run.outcome);
  base::File json(path_ / (name + ".json"), O_WRONLY | O_CREAT | O_EXCL);
  write_single_run_json(run, [&](std::string_view piece) { json.write(piece); });
  base::replace_file(path_ / (name + ".html"), single_run_html(run));
  base::note("Report: " + fs::proximate(path_ / (name + ".html")).string());
}

}  // namespace assay::experiment

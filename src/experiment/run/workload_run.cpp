#include "experiment/run/workload_run.hpp"

#include <fcntl.h>

#include <algorithm>

#include "base/file.hpp"

namespace assay::experiment {

void copy_run_output(const launch::Outcome& outcome, const base::File& log,
                     const std::filesystem::path& path) {
  constexpr std::uint64_t piece = 1 << 20;
  base::File copy(path, O_WRONLY | O_CREAT | O_EXCL);
  for (std::uint64_t at = outcome.log_begin; at < outcome.log_end; at += piece)
    copy.write(log.read_at(at, std::min(piece, outcome.log_end - at)));
}

launch::Program program_for(launch::Program arm, const Workload::Step& step,
                            const std::filesystem::path& folder) {
  arm.command.argv = step.argv;
  arm.command.folder = folder;
  arm.command.variables.insert(step.variables.begin(), step.variables.end());
  return arm;
}

std::filesystem::path make_run_folder(const std::filesystem::path& wanted) {
  std::filesystem::path folder = std::filesystem::absolute(wanted).lexically_normal();
  const std::string stem = folder;
  for (int number = 2; std::filesystem::exists(folder); ++number)
    folder = stem + "." + std::to_string(number);
  base::make_folder(folder);
  return folder;
}

std::optional<Workload::Finding> examine_run(Workload& workload, const Workload::Place& place,
                                             launch::Outcome& outcome, const launch::Log& log) {
  if (outcome.wrapper_fault || outcome.repeated_rank || launch::could_not_start(outcome))
    return std::nullopt;
  int status = 0;
  double seconds = 0;
  for (const launch::RankOutcome& rank : outcome.ranks) {
    if (!rank.end || !rank.end->exit_code || rank.end->timed_out || rank.end->stopped_by)
      return std::nullopt;
    if (status != 0 && rank.end->status() != 0 && rank.end->status() != status) return std::nullopt;
    status = std::max(status, rank.end->status());
    seconds = std::max(seconds, rank.end->elapsed.count());
  }
  if (status == 0 && launch::failure_of(outcome)) return std::nullopt;
  const auto output = place.folder / "assay-output.txt";
  copy_run_output(outcome, log.file(), output);
  Workload::Finding finding = workload.judge(place, output, seconds, status);
  if (finding.merit) {
    for (launch::RankOutcome& rank : outcome.ranks) rank.end->exit_code = 0;
    if (outcome.launcher) outcome.launcher->exit_code = 0;
  }
  return finding;
}

}  // namespace assay::experiment

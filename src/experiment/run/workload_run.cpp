#include "experiment/run/workload_run.hpp"

#include <fcntl.h>

#include <algorithm>
#include <csignal>

#include "base/file.hpp"

namespace assay::experiment {
namespace {

void copy_bytes(const base::File& from, std::uint64_t begin, std::uint64_t end,
                const std::filesystem::path& path) {
  constexpr std::uint64_t piece = 1 << 20;
  base::File copy(path, O_WRONLY | O_CREAT | O_TRUNC);
  for (std::uint64_t at = begin; at < end; at += piece)
    copy.write(from.read_at(at, std::min(piece, end - at)));
}

}  // namespace

void copy_run_output(const launch::Outcome& outcome, const std::filesystem::path& path) {
  const launch::Output& output = outcome.output;
  copy_bytes(*output.file, output.begin, output.end, path);
}

void shorten_run_output(const launch::Outcome& outcome, const base::File& log,
                        const std::filesystem::path& path) {
  if (outcome.output.file->path() != log.path())
    copy_bytes(log, outcome.log_begin, outcome.log_end, path);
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

std::optional<PlainEnding> plain_ending(const launch::Outcome& outcome) {
  if (outcome.wrapper_fault || outcome.repeated_rank) return std::nullopt;
  if (outcome.launcher && outcome.launcher->timed_out) return std::nullopt;
  PlainEnding ending;
  for (const launch::RankOutcome& rank : outcome.ranks) {
    if (!rank.end || rank.end->timed_out) return std::nullopt;
    const base::Ending& end = *rank.end;
    ending.seconds = std::max(ending.seconds, end.elapsed.count());
    if (end.stopped_by || end.signal == SIGTERM) {
      ending.cut_short = true;
    } else if (!end.succeeded()) {
      if (end.signal || (ending.status != 0 && ending.status != end.status())) return std::nullopt;
      ending.status = end.status();
    }
  }
  if (ending.status == 0 && launch::failure_of(outcome)) return std::nullopt;
  return ending;
}

std::optional<Workload::Finding> examine_run(Workload& workload, const Workload::Place& place,
                                             launch::Outcome& outcome, const launch::Log& log) {
  const auto ending = plain_ending(outcome);
  if (!ending || ending->cut_short || launch::could_not_start(outcome)) return std::nullopt;
  const auto output = place.folder / "assay-output.txt";
  copy_run_output(outcome, output);
  Workload::Finding finding = workload.judge(place, output, ending->seconds, ending->status);
  shorten_run_output(outcome, log.file(), output);
  if (finding.merit) {
    for (launch::RankOutcome& rank : outcome.ranks) rank.end->exit_code = 0;
    if (outcome.launcher) outcome.launcher->exit_code = 0;
  }
  return finding;
}

}  // namespace assay::experiment

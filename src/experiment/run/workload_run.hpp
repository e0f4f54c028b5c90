#pragma once

#include <filesystem>
#include <optional>

#include "experiment/spec/workload.hpp"
#include "launch/launch.hpp"

// The parts of a run that only a workload needs.
namespace assay::experiment {

/// An arm's program with one of the workload's steps as its command. The arm's variables win.
launch::Program program_for(launch::Program arm, const Workload::Step& step,
                            const std::filesystem::path& folder);

/// Copies all that the ranks of one run wrote, without what their launcher said, to a new file.
void copy_run_output(const launch::Outcome& outcome, const std::filesystem::path& path);
/// Once that copy has been judged, leaves in it only what `log` keeps.
void shorten_run_output(const launch::Outcome& outcome, const base::File& log,
                        const std::filesystem::path& path);

/// Makes `wanted`, or where an earlier run has that name, `wanted.2` and so on.
std::filesystem::path make_run_folder(const std::filesystem::path& wanted);

/// How a run ended whose ranks exited with one status at most, which an application may excuse.
struct PlainEnding {
  int status = 0;
  double seconds = 0;      ///< of the slowest rank
  bool cut_short = false;  ///< some rank was ended, as a launcher does once another has failed
};
/// Absent after a crash, a time-out, a lost rank or two different statuses.
std::optional<PlainEnding> plain_ending(const launch::Outcome& outcome);

/// The workload's finding, unless the run was cut short. Where it accepts an exit status other than
/// 0, `outcome` is changed to that of a good run.
std::optional<Workload::Finding> examine_run(Workload& workload, const Workload::Place& place,
                                             launch::Outcome& outcome, const launch::Log& log);

}  // namespace assay::experiment

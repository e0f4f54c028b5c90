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
std::filesystem::path copy_run_output(const launch::Outcome& outcome, std::filesystem::path path);

/// Absent after a crash, a time-out, a lost rank or two different statuses.
std::optional<Workload::Ending> plain_ending(const launch::Outcome& outcome);

/// The workload's finding. Afterwards the judged file holds only what `log` keeps. Where the
/// workload accepts an exit status other than 0, `outcome` is changed to that of a good run.
std::optional<Workload::Finding> examine_run(Workload& workload, const Workload::Place& place,
                                             const Workload::Ending& ending, const History& history,
                                             launch::Outcome& outcome, const launch::Log& log);

}  // namespace assay::experiment

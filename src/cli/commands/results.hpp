#pragma once

#include <functional>
#include <string>

#include "cli/frame/command.hpp"
#include "experiment/engine/engine.hpp"
#include "experiment/view/present.hpp"

// What the commands that run or show an experiment share.
namespace assay::cli {

void print_report(const experiment::History& history,
                  const std::vector<experiment::Result>& results, const report::Presentation& how);
void print_report(const experiment::Stored& stored, const report::Presentation& how);

/// Prints what an experiment has found, and returns or throws the command's ending.
using Conclusion = int(const experiment::Ended& ended, const report::Presentation& how);

/// Runs it here, or under `--detach` in the background.
int run_and_conclude(const experiment::Experiment& experiment, const Arguments& arguments,
                     experiment::Observer& observer, Conclusion conclude);

}  // namespace assay::cli

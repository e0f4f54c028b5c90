#pragma once

#include "cli/frame/command.hpp"
#include "experiment/engine/single/result.hpp"
#include "experiment/spec/spec.hpp"

// What `run` and `debug` have in common.
namespace assay::cli {

experiment::Spec single_run_spec(const Arguments& arguments);

/// Prints the result, and returns the exit code.
int finish_single_run(const experiment::Spec& spec, const experiment::SingleRun& run, bool json);

}  // namespace assay::cli

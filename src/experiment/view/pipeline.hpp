#pragma once

#include <string>
#include <vector>

#include "experiment/view/present.hpp"
#include "report/document.hpp"
#include "report/junit.hpp"

// A comparison as a CI pipeline shows it.
namespace assay::experiment {

/// The verdict first, and what few will read folded away. It holds none of the programs' output.
report::Document pull_request_comment(const History& history, const std::vector<Result>& results,
                                      const report::Presentation& how);

/// One case for each primary result. Its outcome follows the exit code: a failure is the gate's 3,
/// an error is 1, and a case with no verdict yet is skipped.
report::TestSuite test_suite(const History& history, const std::vector<Result>& results,
                             const std::string& folder);

/// "assay", with the folder as it was named, so that a pipeline's experiments stay apart.
std::string suite_name(const std::string& folder);

/// "b against a: latency, 4096, 2 ranks". It tells apart the primary results of a comparison.
std::string result_name(const History& history, const Result& result);

}  // namespace assay::experiment

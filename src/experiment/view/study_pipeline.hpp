#pragma once

#include <string>

#include "experiment/analysis/study.hpp"
#include "experiment/view/timeline.hpp"
#include "report/junit.hpp"

// A study as a CI pipeline shows it.
namespace assay::experiment::study {

/// One case for each point: a wrong answer is a failure, and a failed run an error.
report::TestSuite test_suite(const Study& study, const Analysis& analysis,
                             const std::string& folder);

PastFolder past_of(const Study& study, const std::string& folder);

}  // namespace assay::experiment::study

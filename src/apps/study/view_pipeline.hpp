#pragma once

#include <string>

#include "apps/study/analysis.hpp"
#include "experiment/view/timeline.hpp"
#include "report/junit.hpp"

// A study as a CI pipeline shows it.
namespace assay::apps::study {

/// One case for each point: a wrong answer is a failure, and a failed run an error.
report::TestSuite test_suite(const Stored& stored, const Analysis& analysis,
                             const std::string& folder);

experiment::PastFolder past_of(const Stored& stored, const std::string& folder);

}  // namespace assay::apps::study

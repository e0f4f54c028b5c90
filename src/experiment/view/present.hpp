#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "experiment/analysis/analysis.hpp"
#include "experiment/analysis/noise.hpp"
#include "experiment/analysis/tracker.hpp"
#include "report/format.hpp"

namespace assay::experiment {

/// A comparison's whole report, ending in a newline.
std::string present(const History& history, const std::vector<Result>& results,
                    const report::Presentation& how);

/// The report of `assay noise`, which has none in JUnit's format.
std::string present_noise(const History& history, const std::vector<Noise>& noise,
                          const report::Presentation& how);

/// The results' warnings as a report words them: each once, naming what it is about.
std::vector<std::string> warnings_of(const History& history, const std::vector<Result>& results);
std::vector<std::string> warnings_of(const History& history, const std::vector<Noise>& noise);

/// A result's arm, with its scale in a sweep: "b", or "b at 4 ranks".
std::string subject_of(const History& history, const Result& result);

/// The live line: pairs done, the interval so far and the time left, in one short line.
std::string progress_line(const Design& design, const StopRule& rule,
                          const std::vector<ArmProgress>& progress, base::Seconds per_pair);

}  // namespace assay::experiment

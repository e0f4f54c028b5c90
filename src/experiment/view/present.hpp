#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "experiment/analysis/analysis.hpp"
#include "experiment/analysis/noise.hpp"
#include "experiment/analysis/tracker.hpp"

namespace assay::experiment {

enum class Format : std::uint8_t { text, json, csv, markdown, html, junit };
inline constexpr std::array<std::string_view, 6> format_names{"text",     "json", "csv",
                                                              "markdown", "html", "junit"};

struct Presentation {
  Format format = Format::text;
  bool colour = false;  ///< text only
  std::string folder;   ///< the results folder, for JSON and text; empty for imported values
};

/// A comparison's whole report, ending in a newline.
std::string present(const History& history, const std::vector<Result>& results,
                    const Presentation& how);

/// The report of `assay noise`, which has none in JUnit's format.
std::string present_noise(const History& history, const std::vector<Noise>& noise,
                          const Presentation& how);

/// The results' warnings as a report words them: each once, naming what it is about.
std::vector<std::string> warnings_of(const History& history, const std::vector<Result>& results);
std::vector<std::string> warnings_of(const History& history, const std::vector<Noise>& noise);

/// A result's arm, with its scale in a sweep: "b", or "b at 4 ranks".
std::string subject_of(const History& history, const Result& result);

/// The live line: pairs done, the interval so far and the time left, in one short line.
std::string progress_line(const Design& design, const StopRule& rule,
                          const std::vector<Standing>& standings, base::Seconds per_pair);

}  // namespace assay::experiment

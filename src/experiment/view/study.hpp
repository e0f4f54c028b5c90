#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include <nlohmann/json_fwd.hpp>

#include "experiment/analysis/study.hpp"
#include "experiment/view/present.hpp"
#include "report/document.hpp"
#include "report/numbers.hpp"

// A study's reports.
namespace assay::experiment::study {

std::string present(const Study& study, const report::Presentation& how);

/// `report.html`, and each plot as SVG and CSV.
void write_report(const Study& study, const std::filesystem::path& folder);

/// The unit in which figures near `value` are short: "ms", or "10^6 zones/s".
report::Multiple short_unit(double value, const std::string& unit);

/// The finding, in one line.
report::Headline headline_of(const Study& study, const Analysis& analysis);

struct Figure {
  std::string name;  ///< of its files
  report::Plot plot;
  report::Table data;  ///< exactly what is drawn
};
std::vector<Figure> figures_of(const Study& study, const Analysis& analysis);

/// `assay.scale/1` with only what is known before any run, and with the results.
nlohmann::ordered_json plan_json(const Study& study);
nlohmann::ordered_json study_json(const Study& study, const Analysis& analysis);
/// The `points` of that object.
std::string points_json(const Study& study);
std::string study_csv(const Study& study, const Analysis& analysis);

}  // namespace assay::experiment::study

#include "experiment/view/study_pipeline.hpp"

#include <fmt/format.h>

#include "experiment/model/spelling.hpp"
#include "experiment/view/pipeline.hpp"
#include "experiment/view/wording.hpp"
#include "report/numbers.hpp"

namespace assay::experiment::study {
namespace {

using report::TestOutcome;

std::string app_and_mode(const Header& header) {
  return header.app + " " + spelling_of(header.mode, mode_names);
}

std::string point_case_name(const Header& header, const Point& point) {
  return fmt::format("{}: {}{}", app_and_mode(header), name_of(point),
                     point.scale.nodes > 1 ? fmt::format(" on {} nodes", point.scale.nodes) : "");
}

report::TestCase point_case(const Study& study, const Point& point, const PointResult& result) {
  report::TestCase test{point_case_name(study.header, point), TestOutcome::skipped,
                        "it has not run", point.program};
  if (!result.check) return test;
  const Run& run = *result.telling;
  test.message = spelling_of(*result.check, check_state_names) +
                 (run.judgement.why.empty() ? "" : ": " + run.judgement.why);
  if (!run.is_good()) test.detail += "\nits output is in " + run.folder + ".log";
  if (result.merit) {
    test.detail += fmt::format("\n{}: {}", study.header.merit.name,
                               report::quantity(result.merit->value, study.header.merit.unit));
  }
  if (result.efficiency)
    test.detail += fmt::format("\nefficiency: {:.1f}%", 100 * result.efficiency->value);
  if (result.check == CheckState::wrong) {
    test.outcome = TestOutcome::failure;
  } else if (result.check == CheckState::failed) {
    test.outcome = TestOutcome::error;
  } else if (wants_runs(result, study.start.repeats)) {
    test.message = "unfinished; " + test.message;
  } else if (result.check == CheckState::passed) {
    test.outcome = TestOutcome::passed;
  }
  return test;
}

PastResult past_point(const Study& study, const Analysis& analysis, std::size_t index) {
  const Header& header = study.header;
  const Point& point = header.points[index];
  const PointResult& result = analysis.points[index];
  // An efficiency means another thing against another baseline.
  const std::string against =
      result.efficiency ? ", against " + name_of(header.points[*analysis.baseline]) : "";
  const std::string check = result.check ? spelling_of(*result.check, check_state_names) : "";
  PastResult past{.key = {.name = point_case_name(header, point) + ", " + point.size + against,
                          .arm = app_and_mode(header),
                          .metric = header.merit.name,
                          .row = point.size + against,
                          .unit = header.merit.unit,
                          .higher_is_better = header.merit.kind != MeritKind::time,
                          .scale = point.scale},
                  .verdict = check,
                  .finding = check.empty() ? "not run" : check,
                  .finished = !wants_runs(result, study.start.repeats),
                  .count = result.values.size(),
                  .interval_text = "-",
                  .commands = {point.program},
                  .warnings = analysis.warnings};
  if (result.merit) past.value = result.merit->value;
  if (const auto& efficiency = result.efficiency) {
    past.interval = {efficiency->value, efficiency->low, efficiency->high};
    past.interval_text = interval_text(past.interval, 0, Verdict::undecided);
  }
  return past;
}

}  // namespace

report::TestSuite test_suite(const Study& study, const Analysis& analysis,
                             const std::string& folder) {
  report::TestSuite suite{suite_name(folder), study.start.context};
  suite.properties.emplace_back("Reproduce", study.start.reproduce);
  for (std::size_t index = 0; index < analysis.points.size(); ++index) {
    auto test = point_case(study, study.header.points[index], analysis.points[index]);
    if (test.outcome == TestOutcome::skipped && !study.halt.empty())
      test.message += "; " + study.halt;
    for (const std::string& warning : analysis.warnings) test.detail += "\nwarning: " + warning;
    suite.cases.push_back(std::move(test));
  }
  return suite;
}

PastFolder past_of(const Study& study, const std::string& folder) {
  const Analysis analysis = analyse(study);
  PastFolder past{.folder = folder,
                  .started = study.started,
                  .context = study.start.context,
                  .confidence = study.start.confidence,
                  .suite = test_suite(study, analysis, folder)};
  for (std::size_t index = 0; index < analysis.points.size(); ++index)
    past.results.push_back(past_point(study, analysis, index));
  return past;
}

}  // namespace assay::experiment::study

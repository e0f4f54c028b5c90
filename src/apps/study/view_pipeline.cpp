#include "apps/study/view_pipeline.hpp"

#include <fmt/format.h>

#include "experiment/store/record_names.hpp"
#include "experiment/view/pipeline.hpp"
#include "experiment/view/wording.hpp"
#include "report/numbers.hpp"

namespace assay::apps::study {
namespace {

using report::TestOutcome;

std::string app_and_mode(const Header& header) {
  return header.app + " " + experiment::spelling_of(header.mode, mode_names);
}

std::string point_case_name(const Header& header, const Point& point) {
  return fmt::format("{}: {}{}", app_and_mode(header), name_of(point),
                     point.scale.nodes > 1 ? fmt::format(" on {} nodes", point.scale.nodes) : "");
}

report::TestCase point_case(const Stored& stored, const Point& point, const PointResult& result) {
  report::TestCase test{point_case_name(stored.header, point), TestOutcome::skipped,
                        "it has not run", point.program};
  if (!result.check) return test;
  const Run& run = *result.telling;
  test.message = experiment::spelling_of(*result.check, check_state_names) +
                 (run.judgement.why.empty() ? "" : ": " + run.judgement.why);
  if (!run.is_good()) test.detail += "\nits output is in " + run.folder + ".log";
  if (result.merit) {
    test.detail += fmt::format("\n{}: {}", stored.header.merit.name,
                               report::quantity(result.merit->value, stored.header.merit.unit));
  }
  if (result.efficiency)
    test.detail += fmt::format("\nefficiency: {:.1f}%", 100 * result.efficiency->value);
  if (result.check == CheckState::wrong) {
    test.outcome = TestOutcome::failure;
  } else if (result.check == CheckState::failed) {
    test.outcome = TestOutcome::error;
  } else if (wants_runs(result, stored.start.repeats)) {
    test.message = "unfinished; " + test.message;
  } else if (result.check == CheckState::passed) {
    test.outcome = TestOutcome::passed;
  }
  return test;
}

experiment::PastResult past_point(const Stored& stored, const Analysis& analysis,
                                  std::size_t index) {
  const Header& header = stored.header;
  const Point& point = header.points[index];
  const PointResult& result = analysis.points[index];
  // An efficiency means another thing against another baseline.
  const std::string against =
      result.efficiency ? ", against " + name_of(header.points[*analysis.baseline]) : "";
  const std::string check =
      result.check ? experiment::spelling_of(*result.check, check_state_names) : "";
  experiment::PastResult past{
      .key = {.name = point_case_name(header, point) + ", " + point.size + against,
              .arm = app_and_mode(header),
              .metric = header.merit.name,
              .row = point.size + against,
              .unit = header.merit.unit,
              .higher_is_better = header.merit.kind != MeritKind::time,
              .scale = point.scale},
      .verdict = check,
      .finding = check.empty() ? "not run" : check,
      .finished = !wants_runs(result, stored.start.repeats),
      .count = result.values.size(),
      .interval_text = "-",
      .commands = {point.program},
      .warnings = analysis.warnings};
  if (result.merit) past.value = result.merit->value;
  if (const auto& efficiency = result.efficiency) {
    past.interval = {efficiency->value, efficiency->low, efficiency->high};
    past.interval_text =
        experiment::interval_text(past.interval, 0, experiment::Verdict::undecided);
  }
  return past;
}

}  // namespace

report::TestSuite test_suite(const Stored& stored, const Analysis& analysis,
                             const std::string& folder) {
  report::TestSuite suite{experiment::suite_name(folder), stored.start.context};
  suite.properties.emplace_back("Reproduce", stored.start.reproduce);
  for (std::size_t index = 0; index < analysis.points.size(); ++index) {
    auto test = point_case(stored, stored.header.points[index], analysis.points[index]);
    if (test.outcome == TestOutcome::skipped && !stored.halt.empty())
      test.message += "; " + stored.halt;
    for (const std::string& warning : analysis.warnings) test.detail += "\nwarning: " + warning;
    suite.cases.push_back(std::move(test));
  }
  return suite;
}

experiment::PastFolder past_of(const Stored& stored, const std::string& folder) {
  const Analysis analysis = analyse(stored);
  experiment::PastFolder past{.folder = folder,
                              .started = stored.started,
                              .context = stored.start.context,
                              .confidence = stored.start.confidence,
                              .suite = test_suite(stored, analysis, folder)};
  for (std::size_t index = 0; index < analysis.points.size(); ++index)
    past.results.push_back(past_point(stored, analysis, index));
  return past;
}

}  // namespace assay::apps::study

#include "apps/study/view.hpp"
#include "cli/command.hpp"
#include "cli/output.hpp"
#include "experiment/store/results_folder.hpp"

namespace assay::cli {
namespace {

int run_report(const Arguments& arguments) {
  if (arguments.operands.size() != 1) {
    throw base::usage_error("report takes one results folder", "write: assay report DIR");
  }
  const std::string& folder = arguments.operands[0];
  const auto how = presentation_for(arguments, folder);
  if (apps::study::holds_study(folder)) {
    const auto stored = apps::study::read_study(folder);
    print_with_warnings(apps::study::present(stored, how), apps::study::analyse(stored).warnings,
                        how);
  } else {
    print_report(experiment::read_results(folder), how);
  }
  return 0;
}

}  // namespace

Command report_command() {
  return {"report",
          "Print the results in a folder, finished or not",
          "DIR",
          "Example:\n  assay report assay-results/3f2a9c01d7e4 --format markdown",
          {format_options()},
          run_report};
}

}  // namespace assay::cli

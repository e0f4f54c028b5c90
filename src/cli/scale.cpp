#include "apps/study/study.hpp"
#include "apps/study/view.hpp"
#include "cli/command.hpp"
#include "cli/output.hpp"
#include "overnight/detached.hpp"

namespace assay::cli {
namespace {

namespace study = apps::study;

int run_and_print_study(const study::Plan& plan, const Arguments& arguments,
                        const std::function<void()>& on_started) {
  const study::Done done = study::run_study(plan, on_started);
  // Only now is it known whether stdout is still a terminal.
  const experiment::Presentation how = presentation_for(arguments, done.folder);
  if (!done.error || how.format == experiment::Format::junit ||
      (how.format != experiment::Format::json && !done.stored.runs.empty()))
    print_with_warnings(study::present(done.stored, how), study::analyse(done.stored).warnings,
                        how);
  if (done.error) throw base::Error(*done.error).with("points", study::points_json(done.stored));
  return 0;
}

int run_scale(const Arguments& arguments) {
  if (arguments.before_dashes != 1) {
    throw base::usage_error(
        "scale takes one app, by its name or its file",
        "`assay apps` lists the entries; give your build with --exe, and its further arguments "
        "after --");
  }
  const bool json = presentation_for(arguments, "").format == experiment::Format::json;
  const study::Plan plan =
      study::plan_study(arguments.operands[0], arguments.flags,
                        {arguments.operands.begin() + 1, arguments.operands.end()});
  if (plan.spec.dry_run) {
    print(study::dry_run(plan, json));
    return 0;
  }
  if (!base::Settings{{arguments.flags}}.is_on("detach"))
    return run_and_print_study(plan, arguments, {});
  return overnight::run_detached(
      study::folder_of(plan),
      [&](const auto& on_started) { return run_and_print_study(plan, arguments, on_started); },
      [&](const overnight::Detached& run) { print(overnight::present(run, json)); });
}

}  // namespace

Command scale_command() {
  auto groups = study::scale_options();
  groups.push_back(format_options());
  groups.back().options.push_back(overnight::detach_option);
  return {"scale",
          "Run an app at several scales, check its answers, and plot its efficiency",
          "APP|FILE [-- ARGUMENT...]",
          "Examples:\n"
          "  assay scale lammps --mode strong --ranks 1,2,4\n"
          "  assay scale kripke --mode weak --gpus 1,2,4,8 --exe ./kripke.exe\n"
          "  assay scale kripke --mode weak --gpus 40,80 --dry-run",
          groups,
          run_scale};
}

}  // namespace assay::cli

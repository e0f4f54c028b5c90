#include <filesystem>

#include "base/console.hpp"
#include "cli/frame/output.hpp"
#include "cli/workflow/commands.hpp"
#include "report/render.hpp"
#include "workflow/campaign/campaign.hpp"
#include "workflow/view/view.hpp"

namespace assay::cli {
namespace {

std::vector<base::OptionGroup> campaign_reading_options() {
  using base::Arity;
  return {
      {"Which runs",
       {{"through-rep", Arity::one, "N", "Blocks 1 to N (default: all that are there)"},
        {"venue", Arity::repeated, "NAME", "Only this venue"},
        {"backends", Arity::commas, "LIST", "Only these back ends (default: the declared ones)"},
        {"endpoint", Arity::one, "PROCESS", "Measure to this process, not to each run's own"}}},
      {"What the audit admits",
       {{"allow-version-drift", Arity::flag, "", "Runs made by different versions"},
        {"allow-backend-config-drift", Arity::commas, "LIST",
         "A change in these back ends' own settings"},
        {"allow-drift", Arity::repeated, "LABEL", "A change in what a finding calls LABEL"},
        {"allow-short-timings", Arity::flag, "",
         "A settle under 30 s, or samples under 300 s apart"},
        {"require-secondary-context", Arity::flag, "",
         "Refuse a run whose periodic samples have a gap"}}},
      format_options()};
}

std::vector<workflow::Backend> listed_backends(const base::Settings& settings,
                                               std::string_view name) {
  std::vector<workflow::Backend> backends;
  for (const base::Value& list : settings.all(name)) {
    for (const base::Value& item : list.items()) {
      backends.push_back(item.choice<workflow::Backend>(workflow::backend_names));
    }
  }
  return backends;
}

std::pair<workflow::CampaignSurvey, workflow::CampaignAudit> read_and_audit(
    const Arguments& arguments) {
  if (arguments.operands.size() != 1) {
    throw base::usage_error(
        "give one campaign",
        "name its monitor root or its TOML file, or a venue's or a run's folder");
  }
  // Flags alone: an override must stand on the command line that it changes.
  const base::Settings settings{{arguments.flags}};
  workflow::RunSelection selection{.backends = listed_backends(settings, "backends"),
                                   .endpoint = settings.text("endpoint")};
  for (const base::Value& venue : settings.all("venue")) selection.venues.push_back(venue.text);
  if (const auto last = settings.find("through-rep")) selection.through_replicate = last->count();
  workflow::AuditOverrides overrides{
      .version_drift = settings.is_on("allow-version-drift"),
      .short_timings = settings.is_on("allow-short-timings"),
      .backend_drift = listed_backends(settings, "allow-backend-config-drift"),
      .require_series = settings.is_on("require-secondary-context")};
  for (const base::Value& label : settings.all("allow-drift"))
    overrides.drift.push_back(label.text);

  std::filesystem::path folder = arguments.operands[0];
  if (std::error_code ignored; is_regular_file(folder, ignored)) {
    folder = workflow::read_campaign(folder).monitor_root;
  }
  auto survey = workflow::survey_campaign(folder, selection);
  auto audit = workflow::audit_campaign(survey, overrides);
  return {std::move(survey), std::move(audit)};
}

void print_campaign(const Arguments& arguments, const workflow::CampaignSurvey& survey,
                    const workflow::CampaignAudit& audit, decltype(workflow::audit_json) json,
                    decltype(workflow::audit_document) document) {
  const auto how = presentation_for(arguments, "");
  switch (how.format) {
    case report::Format::json:
      print(json(survey, audit));
      break;
    case report::Format::csv:
      print(report::render_csv(workflow::runs_for_csv(survey)));
      break;
    case report::Format::markdown:
      print(report::render_markdown(document(survey, audit)));
      break;
    case report::Format::html:
      print(report::render_html(document(survey, audit)));
      break;
    case report::Format::junit:
      return refuse_junit(how, "a campaign");
    case report::Format::text:
      print(report::render_text(document(survey, audit), how.colour));
      return;
  }
  if (!audit.passes()) base::warn("the audit fails; assay workflow audit lists why");
}

int run_workflow_audit(const Arguments& arguments) {
  const auto [survey, audit] = read_and_audit(arguments);
  print_campaign(arguments, survey, audit, workflow::audit_json, workflow::audit_document);
  return static_cast<int>(audit.passes() ? base::Exit::done : base::Exit::usage);
}

int run_workflow_report(const Arguments& arguments) {
  const auto [survey, audit] = read_and_audit(arguments);
  if (survey.runs.empty()) {
    const auto& aside = survey.set_aside;
    throw base::usage_error("no run in " + arguments.operands[0] + " gives figures" +
                                (aside.empty() ? ""
                                               : "; " + aside[0].label + " is " + aside[0].kind +
                                                     ": " + aside[0].reason),
                            "assay workflow audit lists every run with its reason");
  }
  print_campaign(arguments, survey, audit, workflow::campaign_json, workflow::campaign_document);
  return 0;
}

}  // namespace

std::vector<Command> workflow_campaign_commands() {
  return {{"workflow audit", "Check that a campaign's runs are whole and can be compared", "DIR",
           "Example:\n  assay workflow audit /shared/monitor --through-rep 3",
           campaign_reading_options(), run_workflow_audit},
          {"workflow report", "Compare a campaign's back ends in walltime and in RPCs", "DIR",
           "Example:\n  assay workflow report /shared/monitor --format html > report.html",
           campaign_reading_options(), run_workflow_report}};
}

}  // namespace assay::cli

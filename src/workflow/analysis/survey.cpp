#include "workflow/analysis/survey.hpp"

#include <algorithm>
#include <set>
#include <tuple>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "base/decode.hpp"
#include "base/file.hpp"
#include "base/json.hpp"
#include "base/text.hpp"

namespace assay::workflow {
namespace {

using SurveyPath = std::filesystem::path;

constexpr const char* wftune_failed_folder = "_failed";

std::set<std::string> folders_in(const SurveyPath& folder) {
  std::set<std::string> names;
  std::error_code error;
  for (const auto& entry : std::filesystem::directory_iterator(folder, error)) {
    if (std::error_code ignored; entry.is_directory(ignored)) names.insert(entry.path().filename());
  }
  if (error && error != std::errc::no_such_file_or_directory) {
    throw base::usage_error(fmt::format("cannot list {}: {}", folder.string(), error.message()),
                            "name a folder that you may read");
  }
  return names;
}

std::optional<int> replicate_named(const std::string& name) {
  if (!name.starts_with("rep") || name.starts_with("rep0")) return std::nullopt;
  const auto number = base::to_number<int>(name.substr(3));
  return number > 0 ? number : std::nullopt;
}

bool holds_replicates(const SurveyPath& folder) {
  return std::ranges::any_of(folders_in(folder),
                             [](const auto& name) { return replicate_named(name).has_value(); });
}

// What `replace`, `abort` or WfTune's abort left in the folder, joined.
std::string recorded_reason(const SurveyPath& folder) {
  std::vector<std::string> reasons;
  for (const char* name : {replaced_name, aborted_name}) {
    const auto json = base::try_parse_json(base::read_if_present(file_in_run(folder, name)));
    if (json.contains("reason") && json["reason"].is_string()) reasons.push_back(json["reason"]);
  }
  const std::string lines = base::read_if_present(file_in_run(folder, "manual/aborted.env"));
  for (const auto line : base::split(lines, '\n')) {
    if (line.starts_with("reason=")) reasons.emplace_back(line.substr(7));
  }
  reasons.erase(std::unique(reasons.begin(), reasons.end()), reasons.end());
  return base::join(reasons, "; aborted: ");
}

// The count and the patterns belong to the endpoint that they were recorded with.
void move_endpoint(Endpoint& endpoint, const std::string& process) {
  if (process.empty() || process == endpoint.process) return;
  if (!Gate(endpoint).take({.process = process, .key = process})) {
    endpoint.allowed.clear();
    endpoint.after.clear();
  }
  endpoint.process = process;
  endpoint.expected.reset();
}

MeasuredRun measured_run(const SurveyPath& folder, const SetAsideRun& found,
                         const std::string& endpoint) {
  MeasuredRun run{.label = found.label, .record = *found.record};
  RunRecord& record = run.record;
  if (std::tie(record.venue, record.replicate, record.backend) !=
      std::tie(found.venue, found.replicate, found.backend)) {
    throw base::usage_error(fmt::format("its record is that of {}/rep{}/{}", record.venue,
                                        record.replicate, backend_text(record.backend)),
                            "move the folder back");
  }
  if (!endpoint.empty() && endpoint != record.endpoint.process) {
    run.notes.push_back(fmt::format("measured to {}, though its record names {}", endpoint,
                                    record.endpoint.process));
  }
  move_endpoint(record.endpoint, endpoint);
  run.work = measure_workload(folder, record);
  run.load = measure_load(folder, record, *run.work.gate.time);
  try {
    if (const auto path = file_in_run(folder, energy_name); exists(path)) {
      run.energy = parse_energy(base::read_text_file(path, std::size_t{256} << 20), path.string());
    }
  } catch (const base::Error& error) {
    run.notes.push_back(fmt::format("no energy figure: {}", error.what()));
  }
  apply_run_rules(run);
  return run;
}

// `found.kind` is set for a folder that was moved aside.
void survey_run(CampaignSurvey& survey, SetAsideRun found) {
  std::string kind = "unreadable";
  try {
    const SurveyPath folder = file_in_run(survey.root, found.label);
    found.reason = recorded_reason(folder);
    if (exists(file_in_run(folder, record_name))) found.record = read_any_record(folder);
    const std::string failure = found.record ? failure_of(*found.record) : "";
    if (!found.kind.empty()) {
      if (found.reason.empty()) found.reason = "no reason was recorded";
      if (found.record) found.reason += failure.empty() ? "; it was complete" : "; " + failure;
    } else if (!found.reason.empty()) {
      kind = "aborted";
    } else if (!found.record) {
      kind = "unfinished";
      found.reason = "it has no record, so it was never closed";
    } else if (!failure.empty()) {
      kind = "failed";
      found.reason = failure;
    } else {
      survey.runs.push_back(measured_run(folder, found, survey.selection.endpoint));
      return;
    }
  } catch (const base::Error& error) {
    found.reason +=
        fmt::format("{}{} ({})", found.reason.empty() ? "" : "; ", error.what(), error.fix());
  } catch (const std::filesystem::filesystem_error& error) {
    found.reason = error.what();
  }
  if (found.kind.empty()) found.kind = kind;
  survey.set_aside.push_back(std::move(found));
}

void survey_folder(CampaignSurvey& survey, const std::string& venue, int replicate,
                   const std::string& name, bool among_failed) {
  const std::string label = fmt::format("{}/rep{}/{}", venue, replicate, name);
  const auto* const known = std::ranges::find(backend_names, name.substr(0, name.find('.')));
  if (known == backend_names.end()) {
    if (std::error_code ignored; exists(survey.root / label / record_name, ignored)) {
      survey.unknown_folders.push_back(label);
    }
    return;
  }
  const auto backend = static_cast<Backend>(known - backend_names.begin());
  const auto& wanted = survey.selection.backends;
  if (!wanted.empty() && std::ranges::count(wanted, backend) == 0) return;
  if (!among_failed) {
    survey_run(survey, {label, venue, replicate, backend, name == *known ? "" : "replaced"});
    return;
  }
  for (const std::string& stamp : folders_in(survey.root / wftune_failed_folder / label)) {
    survey_run(survey, {fmt::format("{}/{}/{}", wftune_failed_folder, label, stamp), venue,
                        replicate, backend, "replaced"});
  }
}

void survey_venue(CampaignSurvey& survey, const std::string& venue, bool among_failed) {
  const SurveyPath folder =
      (among_failed ? survey.root / wftune_failed_folder : survey.root) / venue;
  for (const std::string& block : folders_in(folder)) {
    const auto replicate = replicate_named(block);
    if (!replicate || *replicate > survey.selection.through_replicate.value_or(*replicate))
      continue;
    for (const std::string& name : folders_in(folder / block)) {
      survey_folder(survey, venue, *replicate, name, among_failed);
    }
  }
}

void choose_venues(CampaignSurvey& survey) {
  if (holds_replicates(survey.root)) {
    survey.venues = {survey.root.filename()};
    survey.root = survey.root.parent_path();
  } else {
    for (const std::string& name : folders_in(survey.root)) {
      const bool hidden = name.starts_with('.') || name == "lost+found";
      if (!hidden && holds_replicates(survey.root / name)) survey.venues.push_back(name);
    }
  }
  if (survey.venues.empty()) {
    throw base::usage_error(survey.root.string() + " holds no folder VENUE/repN",
                            "name a campaign's monitor root, or a venue or a run in it");
  }
  const auto& wanted = survey.selection.venues;
  for (const std::string& venue : wanted) {
    if (std::ranges::count(survey.venues, venue) > 0) continue;
    throw base::usage_error(fmt::format("{} has no venue {}", survey.root.string(), venue),
                            "choose from " + base::join(survey.venues, ", "));
  }
  std::erase_if(survey.venues, [&](const std::string& venue) {
    return !wanted.empty() && std::ranges::count(wanted, venue) == 0;
  });
}

}  // namespace

std::filesystem::path file_in_run(const std::filesystem::path& folder, const std::string& name) {
  SurveyPath path = folder;
  for (const SurveyPath& part : SurveyPath(name)) {
    path /= part;
    std::error_code absent;
    const auto status = symlink_status(path, absent);
    if (is_symlink(status) || is_other(status)) {
      throw base::usage_error(path.string() + " is a link or a special file",
                              "put the thing itself there");
    }
  }
  return path;
}

CampaignSurvey survey_campaign(const std::filesystem::path& folder, RunSelection selection) {
  std::error_code error;
  CampaignSurvey survey{.root = canonical(folder, error), .selection = std::move(selection)};
  if (error) {
    throw base::usage_error(fmt::format("cannot open {}: {}", folder.string(), error.message()),
                            "name a campaign's monitor root");
  }
  if (const auto replicate = replicate_named(survey.root.parent_path().filename());
      replicate && !holds_replicates(survey.root) &&
      (exists(survey.root / record_name) || exists(survey.root / "sdiag"))) {
    const SurveyPath run = survey.root;
    survey.one_run = true;
    survey.venues = {run.parent_path().parent_path().filename()};
    survey.root = run.parent_path().parent_path().parent_path();
    survey_folder(survey, survey.venues[0], *replicate, run.filename(), false);
    return survey;
  }
  choose_venues(survey);
  for (const std::string& venue : survey.venues) {
    survey_venue(survey, venue, false);
    survey_venue(survey, venue, true);
  }
  std::ranges::sort(survey.runs, {}, [](const MeasuredRun& run) {
    return std::tie(run.record.venue, run.record.replicate, run.record.backend);
  });
  std::ranges::sort(survey.set_aside, {}, [](const SetAsideRun& run) {
    return std::tie(run.venue, run.replicate, run.backend, run.label);
  });
  return survey;
}

}  // namespace assay::workflow

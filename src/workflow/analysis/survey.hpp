#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "workflow/analysis/figures.hpp"
#include "workflow/store/record.hpp"

namespace assay::workflow {

struct RunSelection {
  std::vector<std::string> venues;  ///< empty for all
  std::vector<Backend> backends;    ///< empty for all
  std::optional<int> through_replicate;
  std::string endpoint;  ///< a process to use in place of each run's own
};

/// A run that gives no figures.
struct SetAsideRun {
  std::string label;  ///< its folder, below the campaign's
  std::string venue;
  int replicate = 1;
  Backend backend = Backend::native;
  std::string kind;  ///< replaced, aborted, failed, unfinished or unreadable
  std::string reason;
  std::optional<RunRecord> record;
};

struct CampaignSurvey {
  std::filesystem::path root;
  RunSelection selection;
  bool one_run = false;  ///< a run's folder was named, not a campaign's
  std::vector<std::string> venues;
  std::vector<MeasuredRun> runs;  ///< by venue, replicate and back end
  std::vector<SetAsideRun> set_aside;
  std::vector<std::string> unknown_folders;  ///< with a record, under no back end's name
};

/// Measures every selected run and applies the rules for one run. `folder` is a campaign's monitor
/// root, or a venue's or a run's folder in it, by Assay or by WfTune.
CampaignSurvey survey_campaign(const std::filesystem::path& folder, RunSelection selection);

/// Why a closed run is no data; empty if it is complete.
std::string failure_of(const RunRecord& record);
/// Fills in a run's faults and notes.
void apply_run_rules(MeasuredRun& run);

/// The record in a run's folder, whether Assay wrote it or WfTune did.
RunRecord read_any_record(const std::filesystem::path& folder);

}  // namespace assay::workflow

#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "debug/stacks.hpp"
#include "launch/audit.hpp"
#include "placement/resources.hpp"

// What `assay run` found.
namespace assay::experiment {

using placement::Resources;
using placement::resources_names;

struct SingleRun {
  Resources resources = Resources::actual;
  std::string place;  ///< "job 4412", "this machine"
  placement::Plan plan;
  std::optional<int> gpus;  ///< in all
  /// In a dry run these may be missing, or one node may stand for all.
  std::vector<placement::NodeShape> nodes;
  std::vector<std::string> commands;  ///< as shell lines
  std::vector<std::string> warnings;  ///< what qualifies the result: sharing, an unverified site
  std::map<std::string, std::string> installs;  ///< the active fingerprints, by prefix

  /// These three are absent in a dry run.
  std::optional<launch::Outcome> outcome;
  std::optional<launch::Audit> audit;
  std::optional<int> app_status;
  std::optional<base::Error> error;  ///< what the command ends with, in place of that status
  std::optional<debug::MergedStacks> stacks;  ///< after a time-out
};

/// The resources, and a table that folds like ranks together and stays within one screen.
std::string single_run_text(const SingleRun& run, bool colour);
/// The same, with a drawing of each distinct node layout.
std::string single_run_html(const SingleRun& run);
/// `assay.run/1`, in pieces, since a million ranks would not fit a JSON tree.
void write_single_run_json(const SingleRun& run,
                           const std::function<void(std::string_view)>& write);

}  // namespace assay::experiment

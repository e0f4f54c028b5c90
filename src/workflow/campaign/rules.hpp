#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "base/settings.hpp"
#include "workflow/campaign/campaign.hpp"

// What a campaign may not say. Each fault is a usage error that names the value's origin.
namespace assay::workflow {

/// Letters, digits and `_.-`, so that it is safe in a path and on a command line.
std::string plain_name(const base::Value& value);
/// A partition, QOS, constraint or list of nodes.
std::string place_name(const base::Value& value);

/// Refuses the options that Assay sets itself, or that would change what a submission is.
void check_sbatch_arguments(const std::vector<base::Value>& arguments);
void check_manager_arguments(Manager manager, const std::vector<base::Value>& arguments);

/// The rules that span several keys.
void check_campaign(const Campaign& campaign);

}  // namespace assay::workflow

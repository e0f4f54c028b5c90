#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "base/error.hpp"
#include "experiment/store/records.hpp"
#include "experiment/view/present.hpp"

namespace assay::experiment {

struct Comparison {
  Stored stored;
  std::filesystem::path folder;
  /// What kept a scale from its end. All that was measured is in `stored` nonetheless.
  std::optional<base::Error> error;
};

/// Starts or resumes the experiment, and leaves its folder complete.
Comparison compare(const Spec& spec);

/// The report of a comparison or of a noise measurement.
std::string report_of(const Stored& stored, const Presentation& how);

/// The shell lines of one pair at each scale. Nothing is run or made.
std::vector<std::string> dry_run(const Spec& spec);

}  // namespace assay::experiment

#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "apps/study/plan.hpp"
#include "apps/study/record.hpp"
#include "base/error.hpp"

namespace assay::apps::study {

struct Done {
  Stored stored;
  std::filesystem::path folder;
  /// What kept a point from its figure. All that was measured is in `stored` nonetheless.
  std::optional<base::Error> error;
};

/// Starts or resumes the study, and leaves its folder complete. `on_started` is called once nothing
/// is left to refuse, before any node is asked for.
Done run_study(const Plan& plan, const std::function<void()>& on_started = {});

/// The study as its journal would open, but for the seed and what it depends on.
Header header_of(const Plan& plan);

/// One run of each point: shell lines, or `assay.scale/1`. Nothing is run or made.
std::string dry_run(const Plan& plan, bool json);

}  // namespace assay::apps::study

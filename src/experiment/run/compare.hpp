#pragma once

#include <filesystem>
#include <functional>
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
/// `on_started` is called once nothing is left to refuse, before any node is asked for.
Comparison compare(const Spec& spec, const std::function<void()>& on_started = {});

}  // namespace assay::experiment

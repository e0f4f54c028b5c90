#pragma once

#include <string>

#include "workflow/store/run.hpp"

namespace assay::workflow::steps {

/// Leaves a process behind that samples sdiag until the window closes, unless one is there.
void start_sampler(const store::Run& run);
bool sampler_is_alive(const store::Run& run);
/// Returns once it has ended.
void stop_sampler(const store::Run& run);

/// Adds sdiag's output to the run's series, unless that second has one.
void keep_sample(const store::Run& run, const std::string& text);

}  // namespace assay::workflow::steps

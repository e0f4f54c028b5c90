#pragma once

#include <sys/stat.h>

#include <filesystem>
#include <string>
#include <vector>

#include "workflow/store/record.hpp"
#include "workflow/store/run.hpp"

// Turns what a run left behind into files of the observer's, and into its record.
namespace assay::workflow::steps {

/// Refuses if the batch script or the frozen campaign is not what `open` published.
void require_unchanged_spec(const store::Run& run);

/// Refuses a file of the benchmark user's that is over 4 GiB.
struct stat examine_within_limit(const base::Descriptor& file, const std::filesystem::path& name);

/// Copies the trace and the energy samples, where they exist.
void freeze_evidence(const store::Run& run);
/// Runs the frozen validator, once, and never as root.
void validate(const store::Run& run);

/// What the main job found its files to be, for `identity_of`.
store::Members hash_pipeline_files(const Campaign& campaign);

/// What `launch` found the inputs to be.
std::string hash_inputs(const Pipeline& pipeline);

/// Of a run whose window is closed and whose evidence is frozen.
RunRecord make_record(const store::Run& run);

}  // namespace assay::workflow::steps

#pragma once

#include <filesystem>
#include <string>

#include "workflow/store/record.hpp"

namespace assay::workflow {

/// The record in a run's folder, whether Assay wrote it or WfTune did.
RunRecord read_any_record(const std::filesystem::path& folder);

}  // namespace assay::workflow

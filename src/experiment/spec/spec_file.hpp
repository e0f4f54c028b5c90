#pragma once

#include <filesystem>
#include <vector>

#include "base/settings.hpp"

namespace assay::experiment {

inline constexpr std::string_view experiment_schema = "assay.experiment/1";

struct ExperimentFile {
  base::Layer settings;
  std::vector<base::Layer> arms;
};

ExperimentFile read_experiment_file(const std::filesystem::path& path);

}  // namespace assay::experiment

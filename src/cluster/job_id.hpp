#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/settings.hpp"
#include "base/text.hpp"

namespace assay::cluster {

/// The value of `--job`. An unset $SLURM_JOB_ID must not pass for no job at all.
inline std::string job_id(const base::Value& job) {
  if (job.text.empty() || job.text.starts_with('-') || job.text.find(',') != std::string::npos) {
    throw job.wrong("is no job id", "give the id of one running job");
  }
  return job.text;
}

/// Slurm writes 4412, 4412_3 or 4412+1. Flux's decimal ids are far longer.
inline bool fits_slurm(std::string_view id) {
  return base::to_number<std::uint32_t>(id.substr(0, id.find_first_of("_+"))).has_value();
}

}  // namespace assay::cluster

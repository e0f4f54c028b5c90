#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>

#include "base/settings.hpp"

// What a scheduler can prove about jobs. One that cannot be asked is an Error.
namespace assay::reclaim {

enum class SchedulerKind : std::uint8_t { local, slurm, flux };

/// From `--cluster`. `local` knows only this host's runs.
SchedulerKind choose_scheduler(const base::Settings& settings);

enum class Fate : std::uint8_t { active, gone, unknown };

struct Finding {
  Fate fate = Fate::unknown;
  std::string why;
};

/// A finding for each of `ids`, whoever owns the job.
using Findings = std::map<std::string, Finding>;
Findings ask_slurm(const std::string& cluster, const std::set<std::string>& ids);
Findings ask_flux(const std::set<std::string>& ids);

}  // namespace assay::reclaim

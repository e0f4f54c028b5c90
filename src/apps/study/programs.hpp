#pragma once

#include <filesystem>

#include "apps/study/plan.hpp"
#include "experiment/run/arms.hpp"

namespace assay::apps::study {

/// Runs the set-up, finds the programs and their launcher, and lists the study's inputs. A dry run
/// needs no program.
experiment::ReadyArms make_programs_ready(const Plan& plan);

/// Which of the plan's arms is the program of stage `index` of `problem`.
std::size_t arm_of(const Plan& plan, const Problem& problem, std::size_t index);

/// What to launch for stage `index` of `problem`, in `folder`. `stage` is that stage, or what
/// starts it on ranks that run apart.
launch::Program program_for(const Plan& plan, const experiment::ReadyArms& ready,
                            const Problem& problem, std::size_t index, const Stage& stage,
                            const std::filesystem::path& folder);

}  // namespace assay::apps::study

#pragma once

#include <string>
#include <vector>

#include "apps/catalogue/problem.hpp"
#include "apps/catalogue/table.hpp"

// The parts of a problem, each from the mode's table.
namespace assay::apps {

/// Throws the first broken constraint, and returns those that only warn. Scripts are apart, since
/// they cost far more.
std::vector<std::string> keep_limits(const Table& mode);
std::vector<std::string> keep_scripts(const Table& mode);

JudgeRules judge_rules_of(const Table& mode);

/// The unmeasured stages and then the program, whose arguments end with `extra`.
std::vector<Stage> stages_of(const Table& mode, const std::vector<std::string>& extra);
/// Refuses an extra argument that would override one of the entry's.
void check_extra(const Table& mode, const std::vector<std::string>& extra);

/// Sets `problem`'s decks and links.
void read_inputs(const Table& mode, Problem& problem);
/// Refuses a name that is not below the run's folder.
void check_inside(const base::Value& name);

}  // namespace assay::apps

#pragma once

#include <string>
#include <vector>

#include "apps/catalogue/format.hpp"
#include "apps/catalogue/problem.hpp"
#include "apps/catalogue/table.hpp"

// The parts of a problem, each from the mode's table.
namespace assay::apps {

/// The chosen mode; one that the app lacks is a usage error.
const ModeRules& mode_of(const App& app, const Choice& choice);
/// The names that do not depend on the ranks. Refuses a size or a parameter that the mode lacks.
Names chosen_names(const App& app, const Choice& choice);

/// Throws the first broken constraint, and returns those that only warn. Scripts are apart, since
/// they cost far more.
std::vector<std::string> keep_limits(const Table& mode);

JudgeRules judge_rules_of(const Table& mode);

/// The unmeasured stages and then the program, whose arguments end with `extra`.
std::vector<Stage> stages_of(const Table& mode, const std::vector<std::string>& extra);
/// Refuses an extra argument that would override one of the entry's.
void check_extra(const Table& mode, const std::vector<std::string>& extra);

/// Sets `problem`'s decks and links.
void read_inputs(const Table& mode, Problem& problem);
/// Refuses a name that is not below the run's folder.
void check_inside(const base::Value& name);

// What the format needs to know of runs whose ranks work apart.

std::vector<Key> batch_keys();

/// The names that differ by rank, each as the shell variable that holds it.
Names rank_names(Type type);

/// `mode` is the mode's whole table, which has a [batch].
Batch read_batch(Type type, const Table& mode, int ranks);

}  // namespace assay::apps

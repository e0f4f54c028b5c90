#pragma once

#include <optional>
#include <vector>

#include "apps/catalogue/problem.hpp"

namespace assay::apps {

/// A problem, or why there is none.
struct Trial {
  Mode mode = Mode::smoke;
  int ranks = 1;
  bool gpus = false;
  std::optional<Problem> problem;
  std::optional<base::Error> refusal;
};

struct Survey {
  std::vector<Mode> modes;
  std::vector<int> ranks;  ///< with neither list, some usual counts are tried
  std::vector<int> gpus;
};

/// Works out each mode's problem at each count; only constraints' scripts are run. A mode that
/// works at no usual count, nor near one, is a usage error.
std::vector<Trial> try_problems(const App& app, Choice choice, const Survey& survey);

}  // namespace assay::apps

#include "apps/catalogue/survey.hpp"

#include <algorithm>

#include "apps/catalogue/scope.hpp"

namespace assay::apps {
namespace {

Trial try_problem(const App& app, const Choice& choice, int ranks) {
  Trial trial{choice.mode, ranks, choice.gpus};
  try {
    trial.problem = problem_for(app, choice, ranks);
  } catch (const base::Error& error) {
    // Without nearby counts, it is the choice that is wrong and not the count.
    if (error.fields().empty()) throw;
    trial.refusal = error;
  }
  return trial;
}

bool leads_to_a_problem(const Trial& trial) {
  return trial.problem || trial.refusal->fields().at(0).json != "[]";
}

}  // namespace

std::vector<Trial> try_problems(const App& app, Choice choice, const Survey& survey) {
  const std::vector<int> usual{1, 2, 4, 8, 40, 80};
  const bool by_default = survey.ranks.empty() && survey.gpus.empty();
  std::vector<Trial> trials;
  for (const Mode mode : survey.modes) {
    choice.mode = mode;
    const Uses& uses = mode_of(app, choice).uses;
    const bool gpus_matter = uses.contains("gpus") || uses.contains("gpu_aware");
    const auto first = std::ssize(trials);
    for (const bool gpus : {false, true}) {
      choice.gpus = gpus;
      choice.gpu_aware = gpus && app.gpu_aware == GpuAware::required;
      const std::vector<int>& asked = gpus ? survey.gpus : survey.ranks;
      for (const int ranks : by_default && (!gpus || gpus_matter) ? usual : asked) {
        trials.push_back(try_problem(app, choice, ranks));
      }
    }
    if (by_default && std::none_of(trials.begin() + first, trials.end(), leads_to_a_problem)) {
      throw base::Error(*trials[static_cast<std::size_t>(first)].refusal);
    }
  }
  return trials;
}

}  // namespace assay::apps

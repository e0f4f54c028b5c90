#pragma once

#include <string>
#include <vector>

#include "apps/catalogue/problem.hpp"
#include "base/text.hpp"
#include "support/thrown.hpp"

namespace assay::apps::entries {

/// A request to a shipped entry, on GPUs with GPU-aware MPI.
struct Ask {
  std::string app;
  Mode mode = Mode::smoke;
  std::string size = {};
  std::vector<std::string> set = {};
  std::vector<std::string> extra = {};

  Problem on(int ranks) const {
    Choice choice;
    choice.mode = mode;
    if (!size.empty()) choice.size = base::Value{size, "--size"};
    for (const auto& assignment : set) choice.assignments.push_back({assignment, "--set"});
    choice.extra = extra;
    choice.gpus = choice.gpu_aware = true;
    return problem_for(find_app(app), choice, ranks);
  }
  /// Empty if there is none.
  std::string refusal(int ranks) const {
    return test::thrown([&] { on(ranks); });
  }
  std::string command(int ranks) const { return base::join(on(ranks).stages.back().argv, " "); }
};

}  // namespace assay::apps::entries

#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "apps/catalogue/problem.hpp"
#include "apps/judge/judge.hpp"

namespace assay::test {

/// A shipped entry's problem, as `--mode`, `--size`, `--ranks` and `--set` would ask for it.
inline apps::Problem shipped_problem(const std::string& app, apps::Mode mode,
                                     const std::string& size, int ranks,
                                     const std::vector<std::string>& assignments = {}) {
  apps::Choice choice{.mode = mode};
  if (!size.empty()) choice.size = base::Value{size, "--size"};
  for (const std::string& text : assignments) choice.assignments.push_back({text, "--set"});
  return problem_for(apps::find_app(ASSAY_SOURCE_DIR "/share/apps/" + app + ".toml"), choice,
                     ranks);
}

/// "STATE: why".
inline std::string state_and_why(const apps::Judgement& run) {
  return std::string(apps::check_state_names.at(static_cast<std::size_t>(run.state))) + ": " +
         run.why;
}

}  // namespace assay::test

#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "apps/judge/rules.hpp"
#include "experiment/model/study.hpp"

namespace assay::apps {

using experiment::study::Answers;
using experiment::study::check_state_names;
using experiment::study::CheckState;
using experiment::study::Judgement;

/// What a run left behind.
struct Evidence {
  std::filesystem::path folder;
  std::filesystem::path output;  ///< all that its ranks printed, in whole lines
  double seconds = 0;            ///< of the slowest rank
  int status = 0;                ///< of a run whose ranks ended by themselves
};

/// By all checks but `agrees`, whose numbers it only collects.
Judgement judge(const JudgeRules& rules, const Evidence& evidence);

/// `run` after the `agrees` checks against another run, which `other_name` describes.
Judgement against(Judgement run, const JudgeRules& rules, const Answers& other,
                  const std::string& other_name);

}  // namespace assay::apps

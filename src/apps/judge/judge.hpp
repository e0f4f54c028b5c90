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

namespace assay::apps {

/// What a run left behind.
struct Evidence {
  std::filesystem::path folder;
  std::filesystem::path output;  ///< all that its ranks printed, in whole lines
  double seconds = 0;            ///< of the slowest rank
  int status = 0;                ///< of a run whose ranks ended by themselves
};

enum class CheckState : std::uint8_t { passed, unchecked, wrong, failed };
inline constexpr std::array<std::string_view, 4> check_state_names{"passed", "unchecked", "wrong",
                                                                   "failed"};

/// The numbers of each `agrees` check, by its name.
using Answers = std::map<std::string, std::vector<double>>;

struct Judgement {
  CheckState state = CheckState::failed;
  std::optional<double> value;  ///< never for a wrong answer or a failed run
  std::string why;              ///< what was checked, or what is amiss
  Answers answers;

  bool is_good() const { return state == CheckState::passed || state == CheckState::unchecked; }
};

/// By all checks but `agrees`, whose numbers it only collects.
Judgement judge(const JudgeRules& rules, const Evidence& evidence);

/// `run` after the `agrees` checks against another run, which `other_name` describes.
Judgement against(Judgement run, const JudgeRules& rules, const Answers& other,
                  const std::string& other_name);

}  // namespace assay::apps

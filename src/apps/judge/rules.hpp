#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace assay::apps {

/// Which of a pattern's matches count.
enum class Pick : std::uint8_t { only, first, last, all };

/// Numbers that a run printed: every group of the picked matches.
struct Source {
  std::string pattern;
  std::string file;  ///< in the run's folder; empty for the program's output
  Pick pick = Pick::only;
};

enum class CheckKind : std::uint8_t {
  says,       ///< the pattern matches: the program's own verdict
  never,      ///< it does not
  bound,      ///< the numbers lie between `least` and `most`: an invariant
  conserved,  ///< the last is within the tolerance of the first
  reference,  ///< they are within the tolerance of `values`
  agrees,     ///< they are within the tolerance of the smallest run's
  script,     ///< `command` exits 0 in the run's folder
};

struct Check {
  CheckKind kind = CheckKind::says;
  std::string name;
  Source source;
  /// False for one that can fail a run but proves nothing, such as a last line.
  bool proves = true;
  /// If this matches, the check had nothing to compare with, and is left out.
  std::string unless;
  std::optional<double> least;
  std::optional<double> most;
  std::vector<double> values;
  double relative = 0;  ///< the tolerance is the larger of these two
  double absolute = 0;
  std::vector<std::string> command;
};

/// An exit status that is no failure where the output matches `pattern`.
struct Excuse {
  int status = 1;
  std::string pattern;
};

struct JudgeRules {
  std::optional<Source> merit;  ///< absent for the slowest rank's elapsed time
  std::vector<Check> checks;
  std::vector<Excuse> excuses;
};

}  // namespace assay::apps

#pragma once

#include <filesystem>
#include <map>
#include <tuple>
#include <vector>

#include "base/shell_words.hpp"
#include "experiment/spec/spec.hpp"
#include "experiment/store/inputs.hpp"
#include "launch/libraries.hpp"

namespace assay::experiment {

/// Something, in the folder and environment of a command. What arms share is worked out once.
using InContext = std::tuple<std::string, std::filesystem::path, base::Variables, base::Variables>;
InContext in_context(const std::string& subject, const base::Command& command);

/// Collects the files that an experiment's result depends on. It follows a shell line as far as
/// that can be done without running it: `cd`, variables, patterns and `sh -c`.
class InputFinder {
 public:
  explicit InputFinder(const Spec& spec);

  /// Returns the libraries that the arm's programs load.
  std::vector<std::filesystem::path> add_arm(const ArmSpec& arm, const base::Command& command);
  Inputs take() { return std::move(inputs_); }

 private:
  void add_line(const std::string& line, base::Command shell, bool only_sourced);
  void add_command(std::vector<std::string> words, base::Command context);
  void add_named_files(const std::string& word, const base::Command& context);
  void add_libraries(const std::filesystem::path& program, const base::Command& context);
  void add(const std::filesystem::path& file, Role role);

  const Spec& spec_;
  Inputs inputs_;
  std::map<InContext, launch::Libraries> known_;
  std::vector<std::filesystem::path> libraries_;  // these three are of the arm at hand
  std::vector<std::string> missing_libraries_;
  std::vector<std::string> unseen_programs_;
};

}  // namespace assay::experiment

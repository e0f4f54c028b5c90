#pragma once

#include <map>
#include <set>
#include <string>

#include "experiment/engine/inputs/input_guard.hpp"

namespace assay::experiment {

/// Sees that builds stay apart, by what each leaves outside its own folder. That is noted beside
/// the folder, so a resume knows it too.
class BuildClashes {
 public:
  /// After a build has run.
  void note(const ArmSpec& arm, const Reading& reading);
  /// For a build of an earlier start.
  void recall(const ArmSpec& arm);

  /// For a build that came out the same as `twin`'s. Throws if it took up what was left lying
  /// about.
  void refuse_reuse(const ArmSpec& arm, const Reading& reading, const std::string& program,
                    const std::string& twin) const;
  /// Throws if runs read a file that builds have left with different contents.
  void refuse_overwritten(const InputGuard& inputs) const;

 private:
  void add(const std::string& path, const std::string& fingerprint);

  std::map<std::string, std::set<std::string>> left_;  // by path, the contents that it has had
  std::set<std::string> contested_;
};

}  // namespace assay::experiment

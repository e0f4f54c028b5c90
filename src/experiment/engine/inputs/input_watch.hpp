#pragma once

#include <map>
#include <string>

#include "base/units.hpp"
#include "experiment/engine/inputs/fingerprints.hpp"

namespace assay::experiment {

/// Notices, for the price of a stat each, files and folders that change while an experiment runs.
class InputWatch {
 public:
  void add(const std::string& path, const Input& input);
  bool has(const std::string& path) const {
    return named_.contains(path) || learnt_.contains(path);
  }

  /// Those that have changed, which are watched no more. Unless it must be `thorough`, it passes
  /// over a long list of learnt inputs often enough that they take a fiftieth of the time.
  Inputs take_changed(bool thorough);
  /// Whether the last look passed over some.
  bool is_behind() const { return is_behind_; }

 private:
  struct Watched {
    Input input;
    std::string stamp;
  };
  using List = std::map<std::string, Watched>;
  static void take_changed(List& list, Inputs& changed);

  List named_;
  List learnt_;
  base::Clock::time_point next_sweep_;
  bool is_behind_ = false;
};

}  // namespace assay::experiment

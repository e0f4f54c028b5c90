#pragma once

#include <optional>
#include <string>

#include "experiment/spec/spec.hpp"

namespace assay::experiment {

/// Gives runs their hardware collectives. It holds one reservation at most, which successive runs
/// in a job share, and releases it when it ends.
class Offload {
 public:
  Offload(const Spec& spec, const launch::NodeSetting& node_setting)
      : spec_(spec), node_setting_(node_setting) {}
  Offload(const Offload&) = delete;
  Offload& operator=(const Offload&) = delete;
  ~Offload() { release(); }

  /// Before each run, and so outside its time. Returns why the run cannot have the collectives that
  /// it is due.
  std::optional<std::string> prepare(const ArmSpec& arm, const base::Command& command,
                                     const launch::Target& target, int nodes);
  /// For launch::Request::collectives.
  const base::Variables& variables() const { return variables_; }
  /// After a launch: why its ranks lacked the collectives that they were due.
  std::optional<std::string> confirm(const launch::Outcome& outcome);

 private:
  struct Held {
    std::string name;
    int addresses = 0;
  };

  void reserve(const fabric::Decision& decision);
  void end_step();
  void release() noexcept;
  void release_earlier_starts();

  const Spec& spec_;
  const launch::NodeSetting& node_setting_;
  std::optional<Held> held_;
  int steps_ = 0;
  bool in_step_ = false;
  std::optional<std::string> served_job_;  // one whose launcher has set the variables itself

  // Of the run at hand.
  base::Variables variables_;
  bool due_ = false;
  int nodes_ = 0;
  std::string job_;
};

}  // namespace assay::experiment

#pragma once

#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/folder_lock.hpp"
#include "experiment/run/arms.hpp"
#include "experiment/run/loop.hpp"
#include "experiment/run/measure.hpp"

namespace assay::experiment {

/// What the scales of one start of an experiment share.
struct Workbench {
  const Spec& spec;
  const ReadyArms& arms;
  const Meter& meter;
  const base::FolderLock& lock;
  Recorder& recorder;
  InputWatch& inputs;
  std::filesystem::path folder;
  std::string mark;
};

/// "1n-2r".
std::string folder_name(const Scale& scale);

/// Where an arm's ranks go; nothing for a plain local command that needs no wrapper.
std::optional<placement::Plan> plan_for(const Spec& spec, const Scale& scale, std::size_t arm,
                                        const std::vector<placement::NodeShape>& nodes);

/// Really runs the arms.
class LiveRunner : public Runner {
 public:
  LiveRunner(const Workbench& bench, std::size_t scale, std::vector<placement::NodeShape> nodes);

  void make_ready() override;
  RunResult run(const Turn& turn) override;
  void confirm_pair() override;

 private:
  launch::Outcome launch_arm(const Turn& turn);
  void run_hook(std::size_t arm, const char* kind, const std::string& line);
  void echo_once(const base::Command& command, const std::string& kind);
  void check_outcome(std::size_t arm, const launch::Outcome& outcome);
  void check_inputs();

  const Workbench& bench_;
  std::size_t scale_;
  std::vector<placement::NodeShape> nodes_;
  std::vector<launch::Log> logs_;
  std::set<std::string> said_;
  int runs_ = 0;
  bool learning_outputs_ = true;
};

}  // namespace assay::experiment

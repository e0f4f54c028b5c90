#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/folder_lock.hpp"
#include "experiment/run/arms.hpp"
#include "experiment/run/input_keeper.hpp"
#include "experiment/run/layout.hpp"
#include "experiment/run/loop.hpp"
#include "experiment/run/measure.hpp"
#include "experiment/run/offload.hpp"
#include "experiment/spec/workload.hpp"
#include "launch/launch.hpp"

namespace assay::experiment {

/// What the scales of one start of an experiment share.
struct Workbench {
  const Spec& spec;
  const ReadyArms& arms;
  const Meter& meter;
  const base::FolderLock& lock;
  Recorder& recorder;
  InputKeeper& inputs;
  launch::FleetSetting& fleets;
  std::filesystem::path folder;
};

/// "1n-2r".
std::string folder_name(const Scale& scale);

/// Really runs the arms, on nodes that it holds from its first `make_ready` to its end.
class LiveRunner : public Runner {
 public:
  LiveRunner(const Workbench& bench, std::size_t scale);
  LiveRunner(const LiveRunner&) = delete;
  LiveRunner& operator=(const LiveRunner&) = delete;
  ~LiveRunner() override;

  bool make_ready(std::optional<base::Seconds> needed) override;
  RunResult run(const Turn& turn) override;
  std::optional<std::string> confirm_pair() override;
  int nodes_paid_for() const override { return fleet_->nodes_paid_for(); }

 private:
  launch::Outcome launch_arm(const Turn& turn, launch::Program program);
  launch::Outcome launch_workload(const Turn& turn, std::optional<Workload::Finding>& finding);
  void apply(const Workload::Finding& finding, const Turn& turn, RunResult& result);
  std::filesystem::path scale_folder() const;
  void keep_table(const Turn& turn, const launch::Outcome& outcome);
  std::string run_name(const Turn& turn) const;
  RunResult judge(const Turn& turn, const launch::Outcome& outcome);
  void run_hook(std::size_t arm, const char* kind, const std::string& line, bool may_fail);
  bool is_new(const std::string& saying);
  void check_ranks(std::size_t arm, const launch::Outcome& outcome);
  void audit_ranks(const Turn& turn, const launch::Outcome& outcome);

  const Workbench& bench_;
  std::size_t scale_;
  std::unique_ptr<launch::Fleet> fleet_;
  Offload offload_{bench_.spec, bench_.fleets};
  std::vector<launch::Log> logs_;
  std::set<std::string> said_;
  ResultFiles result_files_;  // as they were before the latest launch
  bool advised_ = scale_ > 0;
  int runs_ = 0;
  std::optional<std::pair<Turn, pid_t>> last_plain_run_;
};

}  // namespace assay::experiment

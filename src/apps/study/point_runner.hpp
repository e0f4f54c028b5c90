#pragma once

#include <filesystem>
#include <memory>
#include <set>
#include <string>
#include <variant>

#include "apps/study/programs.hpp"
#include "apps/study/record.hpp"
#include "base/folder_lock.hpp"
#include "experiment/run/input_keeper.hpp"
#include "experiment/run/offload.hpp"
#include "launch/fleet.hpp"

namespace assay::apps::study {

/// What the points of one start of a study share.
struct Bench {
  const Plan& plan;
  const experiment::ReadyArms& programs;
  const base::FolderLock& lock;
  Recorder& recorder;
  experiment::InputKeeper& inputs;
  launch::FleetSetting& fleets;
};

/// An outside cause broke a run, which so says nothing of the program.
struct Void {
  std::string cause;
};

/// Runs points on the first nodes of one fleet, which it holds from `make_ready` to its end.
class PointRunner {
 public:
  /// The fleet is as large as the point `largest` needs.
  PointRunner(const Bench& bench, std::size_t largest);

  /// True if the nodes are fresh ones.
  bool make_ready(std::optional<base::Seconds> needed);

  /// Every stage, in a new folder. The answer is not yet held against another run's.
  std::variant<Run, Void> run(std::size_t point, bool warmup);

 private:
  launch::Outcome launch_stage(Run& run, const launch::Program& program,
                               const std::filesystem::path& log);
  void check_ranks(Run& run, const launch::Program& program, const launch::Outcome& outcome);
  std::vector<placement::NodeShape> nodes_of(std::size_t point) const;
  bool is_watched(const Run& run) const;

  const Bench& bench_;
  std::unique_ptr<launch::Fleet> fleet_;
  experiment::Offload offload_{bench_.plan.spec, bench_.fleets};
  std::set<std::size_t> echoed_;
};

}  // namespace assay::apps::study

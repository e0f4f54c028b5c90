#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/command.hpp"
#include "base/settings.hpp"
#include "collectives/fabric/policy.hpp"
#include "experiment/model/history.hpp"
#include "experiment/model/plan.hpp"
#include "launch/capacity.hpp"
#include "launch/node_group.hpp"

namespace assay::experiment {

class Workload;

struct ArmSpec {
  std::string name;
  std::string command;
  base::Variables variables;
  std::vector<std::string> unrecorded;  ///< variables whose values are never stored or shown
  std::string setup;
  std::string prepare;
  std::string cleanup;
  std::filesystem::path folder;  ///< absolute
  placement::Bind bind = placement::Bind::core;
  launch::Launcher launcher = launch::Launcher::automatic;
  std::string mpi;
  std::vector<std::string> launcher_arguments;
  fabric::CollectivesMode collectives = fabric::CollectivesMode::automatic;
};

/// `--expect`.
struct Expectation {
  std::optional<int> count;
  bool one_per_rank = false;
};

/// `--same` and `--tolerance`.
struct Same {
  std::vector<std::string> patterns;
  double tolerance = default_tolerance;
};

struct ScaleSpec {
  placement::Fit fit;
  std::vector<std::string> caveats;  ///< what any result at this scale is labelled with
};

/// An experiment, checked and with nothing left to default.
struct Spec {
  Purpose purpose = Purpose::compare;
  Design design;
  StopRule rule;
  std::vector<ArmSpec> arms;
  std::vector<Scale> scales;
  std::vector<ScaleSpec> fits;  ///< by scale
  std::optional<launch::Holdings> holdings;
  cluster::Where where;
  launch::HealthPolicy health;
  fabric::Site fabric_site;
  bool has_ranks = false;  ///< false for plain local commands
  int cpus_per_rank = 1;
  placement::Order order = placement::Order::block;
  placement::GpuBind gpu_bind = placement::GpuBind::one;
  bool oversubscribe = false;
  Expectation expect;
  std::vector<std::string> required;
  Same same;
  std::optional<base::Seconds> timeout;
  int warmup = 1;
  int fail_max = 5;
  std::optional<std::uint64_t> seed;
  std::vector<std::filesystem::path> depends;
  std::vector<std::filesystem::path> writes;
  std::optional<std::filesystem::path> out;
  bool fresh = false;
  bool dry_run = false;
  bool verbose = false;
  base::Settings settings;  ///< what it was resolved from
  bool from_file = false;
  bool from_env = false;
  std::shared_ptr<Workload> workload;  ///< null where the arms are plain commands

  bool uses_gpus() const { return fits.at(0).fit.gpus_per_node.has_value(); }
  bool is_hypothetical() const;
};

/// What the user gave.
struct Given {
  base::Layer flags;
  std::vector<std::string> commands;
  std::optional<std::filesystem::path> file;
  bool offline = false;  ///< do not ask what there is to run on
};

Spec resolve_spec(const Given& given, Purpose purpose);

}  // namespace assay::experiment

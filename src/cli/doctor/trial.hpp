#pragma once

#include <filesystem>
#include <string>

#include "cli/doctor/nodes.hpp"
#include "experiment/spec/spec.hpp"

namespace assay::doctor {

/// Launches small programs exactly as an experiment would.
class Trial {
 public:
  /// `nodes` is null for this machine.
  Trial(experiment::Spec spec, Nodes* nodes, std::filesystem::path scratch, std::string mark);

  std::string start_ranks();
  /// After `start_ranks`. An empty `compiler` stands for the mpicc of the MPI in use.
  std::string form_world(const std::string& compiler);

 private:
  launch::Program make_ready(const std::string& command);
  /// Returns the ranks' output.
  std::string run(const launch::Program& program, const std::string& name, const std::string& fix);
  std::string find_compiler(const std::string& named) const;

  experiment::Spec spec_;
  Nodes* nodes_;
  std::filesystem::path scratch_;
  std::string mark_;
  std::vector<placement::NodeShape> shapes_;
  launch::Program plain_;
};

}  // namespace assay::doctor

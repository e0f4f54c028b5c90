#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "launch/launch.hpp"
#include "launch/survey.hpp"

namespace assay::doctor {

/// A few nodes of a cluster, held for as long as this lives. Each step is a check: it returns what
/// it found, or throws what is wrong.
class Nodes {
 public:
  Nodes(cluster::Where where, std::string mark)
      : where_(std::move(where)), mark_(std::move(mark)) {}
  Nodes(const Nodes&) = delete;
  Nodes& operator=(const Nodes&) = delete;
  ~Nodes();

  std::string ask_scheduler();
  /// Without a `count`, two where the cluster has them.
  std::string acquire(std::optional<int> count, base::Seconds patience);
  /// Asks each node all that the next two steps judge.
  std::string probe(const node::Question& question);
  std::string require_path(const std::filesystem::path& path, const std::string& shown,
                           const std::string& fix) const;
  std::string require_clean() const;

  launch::Target target() const;
  std::vector<placement::NodeShape> shapes() const;
  /// After a launch that failed.
  void end_ranks();

 private:
  cluster::JobStatus await_own_job(int count, base::Seconds patience);

  cluster::Where where_;
  std::string mark_;
  std::unique_ptr<cluster::Scheduler> scheduler_;
  std::vector<cluster::Node> all_;
  std::vector<cluster::Node> chosen_;
  std::string own_job_name_;
  std::string job_;
  launch::Survey survey_;
};

}  // namespace assay::doctor

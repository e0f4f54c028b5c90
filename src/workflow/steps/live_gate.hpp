#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <set>
#include <string>

#include "workflow/store/run.hpp"
#include "workflow/trace/endpoint.hpp"

namespace assay::workflow::steps {

/// The gate over a run's growing trace. Each look reads only what is new, and asks Slurm nothing.
class LiveGate {
 public:
  explicit LiveGate(const store::Run& run);

  /// Warns once of each undeclared process, and of duplicates.
  const GateState& look();
  /// "3 of 4 MERGE tasks are complete".
  std::string progress() const;

 private:
  void start_over();
  void warn_of_news();

  const store::Run& run_;
  std::filesystem::path path_;
  std::optional<TraceReader> reader_;
  std::optional<Gate> gate_;
  ino_t inode_ = 0;
  std::uint64_t offset_ = 0;
  std::set<std::string> warned_;
  bool warned_of_duplicates_ = false;
};

}  // namespace assay::workflow::steps

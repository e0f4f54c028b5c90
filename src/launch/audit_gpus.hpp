#pragma once

#include <string>
#include <vector>

#include "launch/audit.hpp"

// The GPU half of the audit, which looks at one node's ranks together.
namespace assay::launch {

/// One node's part of a run.
struct AuditedNode {
  const Outcome& outcome;
  const std::string& host;
  const std::vector<int>& ranks;
  const placement::Layout& layout;
  const std::vector<placement::Gpu>& gpus;  ///< none if the node's shape is unknown
  placement::GpuBind gpu_bind;
};

struct GpuVerdict {
  std::string entry;
  std::vector<std::string> observed;
  Finding finding = Finding::verified;
  std::string reason;

  auto operator<=>(const GpuVerdict&) const = default;
};

/// A mismatch in words that name its ranks.
struct Complaint {
  base::IdSet ranks;
  std::string text;
};

struct GpuVerdicts {
  std::vector<GpuVerdict> of_ranks;  ///< in the order of the node's
  std::vector<Complaint> complaints;
};

GpuVerdicts audit_gpus(const AuditedNode& node);

}  // namespace assay::launch

#include "experiment/run/scrutiny.hpp"

#include <unistd.h>

#include "base/error.hpp"
#include "base/signals.hpp"

namespace assay::experiment {

std::optional<std::string> find_outside_cause(const launch::Outcome& outcome, launch::Fleet& fleet,
                                              Offload& offload) {
  // A scheduler that ends our job signals the program too, and a moment may lie between the two.
  if (const auto& end = outcome.ranks[0].end; (!end || end->signal) && !base::stop_signal())
    usleep(100'000);
  std::optional<std::string> cause;
  if (launch::failure_of(outcome) || !launch::survivors_of(outcome).empty())
    cause = fleet.recover(outcome);
  base::throw_if_stopped();
  if (!cause && launch::was_suspended(outcome)) return "the run was suspended for a while";
  return cause ? cause : offload.confirm(outcome);
}

launch::Audit require_binding(const std::string& name, const launch::Outcome& outcome,
                              const placement::Plan& plan,
                              const std::vector<placement::NodeShape>& nodes) {
  launch::Audit audit = launch::audit(outcome, plan, nodes);
  if (audit.mismatch) {
    throw base::Error(base::Exit::mismatch, name + ": the binding audit failed: " + *audit.mismatch,
                      "stop the program from choosing its own CPUs or GPU, or pass --bind none or "
                      "--gpu-bind all");
  }
  return audit;
}

}  // namespace assay::experiment

#include <utility>

#include <fmt/format.h>

#include "base/console.hpp"
#include "base/signals.hpp"
#include "workflow/steps/checks.hpp"
#include "workflow/steps/live_gate.hpp"

namespace assay::workflow::steps {

Outcome watch(const Run& run, bool follow) {
  require_phase(run, {Phase::open, Phase::closing, Phase::closed, Phase::aborted}, "watch");
  LiveGate gate(run);
  for (std::string shown;; base::pause_for(run.campaign.timing.poll)) {
    // Before the look, so that the last rows of a pipeline that has just ended are seen.
    const bool ended = run.has(store::finished_name) || run.phase() != Phase::open;
    const bool reached = gate.look().reached;
    if (ended) {
      Outcome outcome = run_status(run);
      outcome.summary =
          fmt::format("the endpoint {}: {}; {}", reached ? "is reached" : "was missed",
                      gate.progress(), outcome.summary);
      outcome.exit = reached ? base::Exit::done : base::Exit::failed;
      return outcome;
    }
    if (reached) {
      return {"the endpoint is reached: " + gate.progress(), run.command("stop"), run.user.name};
    }
    if (!follow) {
      return {"not yet: " + gate.progress(), run.command("watch") + " --follow", "anyone",
              base::Exit::failed};
    }
    if (std::exchange(shown, gate.progress()) != gate.progress()) base::note(shown);
  }
}

}  // namespace assay::workflow::steps

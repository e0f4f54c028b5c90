#include "experiment/engine/single/debug_once.hpp"

#include "debug/mpir.hpp"
#include "experiment/engine/single/run_once.hpp"

namespace assay::experiment {

SingleRun debug_once(const Spec& spec, const debug::Session& session) {
  try {
    SingleRun run = run_once(spec, session.keeps_stdout_clear,
                             debug::hold_for(session, spec.scales.at(0).ranks));
    const auto failure = run.outcome ? launch::failure_of(*run.outcome) : std::nullopt;
    if (run.error || failure) debug::announce_abort(run.error ? run.error->what() : *failure);
    return run;
  } catch (const std::exception& error) {
    debug::announce_abort(error.what());
    throw;
  }
}

}  // namespace assay::experiment

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "workflow/store/run.hpp"

// The steps of a run, whether a person or `run_blocks` drives them. Each checks who calls it, the
// phase and the artifacts, throws a refusal, and may be repeated after a crash.
namespace assay::workflow::steps {

using store::Run;

struct Outcome {
  std::string summary;
  std::string next;  ///< the command to run next, if any
  std::string next_user;
  base::Exit exit = base::Exit::done;
};

/// `position` is the run's place in its block's random order; a run by hand has none.
Outcome open(const Run& run, std::optional<int> position = std::nullopt);
Outcome launch(const Run& run);
Outcome watch(const Run& run, bool follow);

struct StopOrders {
  bool abandon = false;
  std::optional<base::Seconds> wait;
};
Outcome stop(const Run& run, const StopOrders& orders);

struct CloseOrders {
  bool allow_residual = false;
  std::optional<base::Seconds> drain;
};
Outcome close(const Run& run, const CloseOrders& orders);

Outcome abort(const Run& run, const std::string& reason, bool keep_job);
Outcome replace(const Run& run, const std::string& reason);
Outcome reset_fairshare(const Campaign& campaign);

/// Where a run stands and what comes next, from its files alone.
Outcome run_status(const Run& run);
/// The same, with the progress of an open run, and a fault in its files shown and not thrown.
Outcome status_of(const Run& run);

/// The run as it was frozen if it has begun, and otherwise under `campaign`.
Run find_run(const Campaign& campaign, const store::Cell& cell);

/// Every declared back end of the replicates from `first` to `last`.
Outcome run_blocks(const Campaign& campaign, const std::string& venue, int first, int last,
                   const StopOrders& stopping, const CloseOrders& closing);

/// What the batch script runs. Returns the pipeline's exit code.
int be_main_job(const Run& run);
/// What `open` leaves running.
void be_sampler(const Run& run);

}  // namespace assay::workflow::steps

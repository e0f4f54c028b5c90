#include "collectives/reclaim/job_fate.hpp"

#include <array>

#include "base/command.hpp"

namespace assay::reclaim {

// A wrong guess frees nothing, since neither scheduler vouches for the other's ids.
SchedulerKind choose_scheduler(const base::Settings& settings) {
  const auto named = settings.find("cluster");
  if (named && (named->text == "ssh" || named->text.starts_with("exec:")))
    return SchedulerKind::local;
  if (named && named->text != "auto") {
    return named->choice<SchedulerKind>(std::array<std::string_view, 3>{"local", "slurm", "flux"});
  }
  const bool has_flux = base::find_program("flux").has_value();
  if (has_flux && base::variable("FLUX_URI")) return SchedulerKind::flux;
  if (base::find_program("squeue")) return SchedulerKind::slurm;
  if (has_flux) return SchedulerKind::flux;
  throw base::Error(base::Exit::failed, "neither squeue nor flux is on the PATH",
                    "add the scheduler's commands, or pass --cluster local if there is none");
}

}  // namespace assay::reclaim

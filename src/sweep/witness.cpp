#include "sweep/witness.hpp"

#include <array>

#include "base/command.hpp"

namespace assay::sweep {

// A wrong guess frees nothing, since neither scheduler vouches for the other's ids.
Witness choose_witness(const base::Settings& settings) {
  const auto named = settings.find("cluster");
  if (named && (named->text == "ssh" || named->text.starts_with("exec:"))) return Witness::local;
  if (named && named->text != "auto") {
    return named->choice<Witness>(std::array<std::string_view, 3>{"local", "slurm", "flux"});
  }
  const bool has_flux = base::find_program("flux").has_value();
  if (has_flux && base::variable("FLUX_URI")) return Witness::flux;
  if (base::find_program("squeue")) return Witness::slurm;
  if (has_flux) return Witness::flux;
  throw base::Error(base::Exit::failed, "neither squeue nor flux is on the PATH",
                    "add the scheduler's commands, or pass --cluster local if there is none");
}

}  // namespace assay::sweep

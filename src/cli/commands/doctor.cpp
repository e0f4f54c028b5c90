#include "cli/doctor/doctor.hpp"

#include "cli/commands/commands.hpp"
#include "cli/frame/output.hpp"

namespace assay::cli {
namespace {

int run_doctor(const Arguments& arguments) {
  if (!arguments.operands.empty()) {
    throw base::usage_error("doctor takes only flags, but got '" + arguments.operands[0] + "'",
                            "name a folder with --out, and a profile with --site");
  }
  const doctor::Checks checks = doctor::examine(arguments.flags);
  print(checks.present(arguments.json));
  return static_cast<int>(checks.any_failed() ? base::Exit::failed : base::Exit::done);
}

}  // namespace

Command doctor_command() {
  return {"doctor",
          "Check that experiments can run here, and say how to mend what cannot",
          "",
          "Only --cluster asks for nodes: two, for five minutes at most. Example:\n"
          "  assay doctor --cluster slurm --partition debug --out /scratch/me",
          doctor::options(),
          run_doctor};
}

}  // namespace assay::cli

#include "experiment/engine/checks.hpp"

#include <fmt/format.h>

#include "base/secrets.hpp"
#include "base/supervise.hpp"
#include "base/text.hpp"
#include "launch/log.hpp"

namespace assay::experiment {
namespace {

void run_check(const base::Value& check, const std::string& arm, const launch::Program& program,
               const Scale& scale) {
  base::Command command = hook_command(program, check.text);
  command.variables["ASSAY_NODES"] = std::to_string(scale.nodes);
  command.variables["ASSAY_RANKS"] = std::to_string(scale.ranks);
  const base::Captured reply = base::capture(command);
  if (reply.ending.succeeded()) return;
  const std::string said =
      base::quoted_lines(launch::last_lines_of(base::masked(reply.out + reply.err)));
  throw base::usage_error(
      fmt::format("{} refuses {} with {} on {}: {}", check.origin, arm,
                  base::counted(static_cast<std::size_t>(scale.ranks), "rank"),
                  base::counted(static_cast<std::size_t>(scale.nodes), "node"),
                  base::describe(reply.ending) + said),
      "change the scale or the environment, or pass --check '' to run without the checks");
}

}  // namespace

void run_checks(const Spec& spec, std::size_t arm, const launch::Program& program) {
  // A dry run lacks the environment that the set-up would give.
  if (spec.dry_run && !spec.arms[arm].setup.empty()) return;
  for (std::size_t scale = 0; scale < spec.scales.size(); ++scale) {
    const placement::Fit fit = spec.shape_of(scale, arm).fit;
    for (const base::Value& check : spec.settings.all("check"))
      run_check(check, spec.arms[arm].name, program, {fit.nodes, fit.ranks});
  }
}

}  // namespace assay::experiment

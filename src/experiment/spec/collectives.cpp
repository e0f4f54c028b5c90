#include "experiment/spec/collectives.hpp"

#include <algorithm>
#include <tuple>

#include <fmt/format.h>

#include "base/console.hpp"
#include "base/text.hpp"
#include "node/rank/collectives.hpp"

namespace assay::experiment {
namespace {

using fabric::CollectivesMode;

bool inherits_collectives(const ArmSpec& arm) {
  return !rank::collectives_of({.variables = arm.variables}).empty();
}

bool may_reserve(const Spec& spec, const ArmSpec& arm) {
  return spec.has_ranks && arm.collectives != CollectivesMode::off &&
         !spec.fabric_site.access.url.empty() && !inherits_collectives(arm);
}

// Only where nothing else tells two arms apart is their difference that of offload.
std::optional<std::size_t> offload_arm_of(const std::vector<ArmSpec>& arms) {
  const auto rest = [](const ArmSpec& arm) {
    return std::tie(arm.command, arm.variables, arm.setup, arm.prepare, arm.cleanup, arm.folder,
                    arm.bind, arm.launcher, arm.mpi, arm.launcher_arguments);
  };
  if (arms.size() != 2 || rest(arms[0]) != rest(arms[1])) return std::nullopt;
  for (const std::size_t arm : {0U, 1U}) {
    if (arms[arm].collectives == CollectivesMode::on &&
        arms[1 - arm].collectives == CollectivesMode::off)
      return arm;
  }
  return std::nullopt;
}

// Under a scheduler, a plug-in may set the variables, which only a run can show.
void require_a_source(const Spec& spec, const ArmSpec& arm) {
  const bool has_scheduler =
      spec.where.kind != cluster::Kind::local && spec.where.kind != cluster::Kind::ssh;
  if (has_scheduler || may_reserve(spec, arm) || inherits_collectives(arm) || !arm.setup.empty())
    return;
  const std::string cause = "--collectives on needs a fabric manager, and the site names none";
  if (!spec.dry_run) {
    throw base::usage_error(cause,
                            "set fabric-url in a site profile; `assay fabric check` tests it");
  }
  base::warn(cause + ", so a real run would refuse it");
}

void keep_permitted_scales(Spec& spec, const ArmSpec& arm) {
  for (std::size_t scale = 0; scale < spec.scales.size();) {
    const int nodes = spec.scales[scale].nodes;
    const fabric::Decision decision =
        fabric::decide(spec.fabric_site.policy, nodes, CollectivesMode::on);
    if (decision.enabled) {
      ++scale;
      continue;
    }
    const std::string cause =
        fmt::format("the site gives no hardware collectives to {}: {}",
                    base::counted(static_cast<std::size_t>(nodes), "node"), decision.why);
    if (!spec.design.offload_arm || spec.scales.size() == 1) {
      throw base::usage_error(cause,
                              "use more nodes, or --collectives auto; `assay fabric plan` "
                              "explains the site's policy");
    }
    base::warn(fmt::format("leaving out a size at which {} cannot run, since {}", arm.name, cause));
    spec.scales.erase(spec.scales.begin() + static_cast<std::ptrdiff_t>(scale));
    spec.fits.erase(spec.fits.begin() + static_cast<std::ptrdiff_t>(scale));
  }
}

void announce_reservation(const Spec& spec, int nodes) {
  for (const ArmSpec& arm : spec.arms) {
    const auto decision = reservation_for(spec, arm, nodes);
    if (!decision) continue;
    base::note(
        fmt::format("on {}, a real run reserves {} at {}; the printed commands reserve none",
                    base::counted(static_cast<std::size_t>(nodes), "node"),
                    base::counted(static_cast<std::size_t>(decision->addresses), "multicast tree"),
                    spec.fabric_site.access.url));
    return;
  }
}

}  // namespace

std::optional<fabric::Decision> reservation_for(const Spec& spec, const ArmSpec& arm, int nodes) {
  if (!may_reserve(spec, arm)) return std::nullopt;
  const fabric::Decision decision = fabric::decide(spec.fabric_site.policy, nodes, arm.collectives);
  return decision.enabled ? std::optional(decision) : std::nullopt;
}

void resolve_collectives(Spec& spec) {
  spec.fabric_site = fabric::resolve_site(spec.settings);
  spec.design.offload_arm = offload_arm_of(spec.arms);
  for (ArmSpec& arm : spec.arms) {
    // A site's `on` is for ranks, and not for every plain command on a login node.
    if (arm.collectives == CollectivesMode::on && !spec.has_ranks)
      arm.collectives = CollectivesMode::automatic;
    if (arm.collectives != CollectivesMode::on) continue;
    require_a_source(spec, arm);
    if (may_reserve(spec, arm)) keep_permitted_scales(spec, arm);
  }
  if (spec.design.offload_arm)
    spec.design.scales_sharing_error = static_cast<int>(spec.scales.size());
  if (!spec.dry_run) return;
  for (const Scale& scale : spec.scales) announce_reservation(spec, scale.nodes);
}

}  // namespace assay::experiment

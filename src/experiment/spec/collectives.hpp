#pragma once

#include <optional>

#include "experiment/spec/spec.hpp"

// What `--collectives` comes to, given the site's policy.
namespace assay::experiment {

/// What Assay itself would reserve for `arm` on this many nodes, if anything.
std::optional<fabric::Decision> reservation_for(const Spec& spec, const ArmSpec& arm, int nodes);

/// Reads the site's fabric, and refuses an `on` that nothing could grant. A sweep of off against on
/// leaves out the sizes that the site forbids instead, and shares its error rate over the others.
void resolve_collectives(Spec& spec);

}  // namespace assay::experiment

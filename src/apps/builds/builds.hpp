#pragma once

#include "experiment/spec/spec.hpp"

namespace assay::apps {

/// `compare --app`: if `spec` names an app, its arms become builds of it. A problem that is invalid
/// at any scale is a usage error.
void attach_app(experiment::Spec& spec);

}  // namespace assay::apps

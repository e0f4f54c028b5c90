#pragma once

#include "debug/mpir_session.hpp"
#include "experiment/engine/single/result.hpp"
#include "experiment/spec/spec.hpp"

namespace assay::experiment {

/// `run_once` with the ranks held for `session`. A tool is told of any failure.
SingleRun debug_once(const Spec& spec, const debug::Session& session);

}  // namespace assay::experiment

#pragma once

#include "experiment/engine/single/result.hpp"
#include "experiment/spec/spec.hpp"

namespace assay::experiment {

/// `assay run`: one launch, with our own stdin, output and signals passed through. With
/// `keep_stdout_clear`, the program's stdout goes to stderr.
SingleRun run_once(const Spec& spec, bool keep_stdout_clear,
                   const std::optional<launch::Hold>& hold = {});

}  // namespace assay::experiment

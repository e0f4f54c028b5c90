#pragma once

#include "base/command.hpp"

namespace assay::base {

/// Becomes `command`, or throws the error that `spawn` would.
[[noreturn]] void replace_process(const Command& command);

}  // namespace assay::base

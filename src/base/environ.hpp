#pragma once

#include <string_view>

#include "base/command.hpp"

namespace assay::base {

/// Each NAME=VALUE between NULs, as in /proc/PID/environ and from `env -0`.
Variables parse_environ(std::string_view entries);

}  // namespace assay::base

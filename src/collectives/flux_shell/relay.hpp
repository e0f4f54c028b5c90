#pragma once

#include <chrono>
#include <string>

#include "collectives/flux_shell/flux_api.hpp"

namespace assay::flux_shell {

/// Gives every shell of the job shell 0's `text`, in requests down a binary tree, which Flux stores
/// nowhere. It is pushed because no shell answers a request before its tasks have started. Every
/// shell calls this in `shell.post-init`; one that hears nothing within `wait` throws.
std::string relay(Shell* shell, std::string text, std::chrono::seconds wait);

}  // namespace assay::flux_shell

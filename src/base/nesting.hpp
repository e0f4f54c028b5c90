#pragma once

#include <string>
#include <string_view>

#include "base/error.hpp"

// The libraries copy, print and free JSON and TOML by recursion, so depth is checked before they
// see a text.
namespace assay::base {

/// Of brackets and braces, with the dots of a TOML key.
inline constexpr int deepest_nesting = 64;

bool nests_too_deep(std::string_view text);

/// `text`, unless it nests too deep: that is a usage error, which calls it `name`.
/// Inline, so that the Flux plug-in can have the rest without Assay's errors.
inline std::string_view require_shallow(std::string_view text, const std::string& name) {
  if (!nests_too_deep(text)) return text;
  throw usage_error(
      name + " is nested over the limit of " + std::to_string(deepest_nesting) + " levels",
      "check that it is the right file");
}

}  // namespace assay::base

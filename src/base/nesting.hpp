#pragma once

#include <string>
#include <string_view>

// The libraries copy, print and free JSON and TOML by recursion, so depth is checked before they
// see a text.
namespace assay::base {

/// Of brackets and braces, with the dots of a TOML key.
inline constexpr int deepest_nesting = 64;

/// `text`, unless it nests too deep: that is a usage error, which calls it `name`.
std::string_view require_shallow(std::string_view text, const std::string& name);

/// `text`, or the empty text, which is not JSON, if it nests too deep.
std::string_view if_shallow(std::string_view text);

}  // namespace assay::base

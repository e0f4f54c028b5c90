#pragma once

#include <array>
#include <string>
#include <string_view>

// No-break and thin spaces, which look like plain ones but also set apart groups of digits.
namespace assay::readers {

inline constexpr std::array<std::string_view, 3> hard_spaces{"\u00a0", "\u2009", "\u202f"};

bool has_hard_space(std::string_view text);

/// Whether one stands between two digits, where it may part two numbers or lie within one.
bool has_hard_space_between_digits(std::string_view text);

std::string with_plain_spaces(std::string text);

}  // namespace assay::readers

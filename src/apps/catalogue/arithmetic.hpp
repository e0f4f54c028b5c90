#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace assay::apps {

/// One of + - * / % ^ and the comparisons. Nothing if no 64-bit integer is the answer.
std::optional<std::int64_t> calculate(std::int64_t left, std::string_view sign, std::int64_t right);

/// The integer nearest to the root, exactly. `value` is at least 0, and `degree` from 1 to 63.
std::int64_t nearest_root(std::int64_t value, int degree);

}  // namespace assay::apps

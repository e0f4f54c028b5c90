#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

namespace assay::base {

using Seconds = std::chrono::duration<double>;
using Clock = std::chrono::steady_clock;

/// `250ms`, `90s`, `1.5h`, `1h30m`, `2d`, or `H:MM:SS`. A bare number has no unit and is refused.
std::optional<Seconds> parse_duration(std::string_view text);

/// `2%` as 0.02. A bare number is refused.
std::optional<double> parse_percentage(std::string_view text);

/// For people, rounded: "340 ms", "12 s", "3 min", "1.5 h".
std::string describe_duration(Seconds duration);

/// The present moment in UTC, as `2030-01-31T23:59:59Z`.
std::string utc_now();

}  // namespace assay::base

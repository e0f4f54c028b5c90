#pragma once

#include <cstdint>
#include <string>
#include <string_view>

// What the words above or before a number say of it.
namespace assay::readers {

struct Heading {
  /// How surely `unit` is one.
  enum class Trust : std::uint8_t {
    none,
    maybe,    ///< `t_min`, `plan B`: only beside a heading with another unit of its kind
    unknown,  ///< `work (widgets)`: it stands where a unit does
    likely,   ///< `time_ms`, `time/ms`, `GFLOPS`
    sure,     ///< `time (ms)`, `time [ms]`, `time in ms`
  };

  std::string name;  ///< without the unit, unless that is all of it
  std::string unit;  ///< as printed
  Trust trust = Trust::none;
};

Heading split_heading(std::string_view heading);

/// The words that lead up to `place` in a line, back to the number before: `Time (ms)` for the 7 of
/// `step 3, Time (ms): 7`.
std::string_view heading_before(std::string_view line, std::size_t place);

/// Whether values are a rate, and so better when higher: by their unit, or else by a heading that
/// plainly names one, such as `throughput`.
bool heads_a_rate(std::string_view heading, std::string_view base_unit);

/// Whether a heading names a time, such as `latency`.
bool heads_a_time(std::string_view heading);

}  // namespace assay::readers

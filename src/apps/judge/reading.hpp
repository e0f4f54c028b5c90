#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "apps/judge/judge.hpp"

namespace assay::apps {

inline constexpr std::size_t output_line_limit = std::size_t{16} << 20;
inline constexpr std::size_t picked_number_limit = 1'000'000;

/// What a source gave.
struct Reading {
  enum class Flaw : std::uint8_t {
    none,
    missing,     ///< no line matches
    not_finite,  ///< the program printed NaN or infinity there
    unusable,    ///< repeated, cut short, no number, or in a file that cannot be read
  };
  Flaw flaw = Flaw::none;
  std::string why;              ///< the flaw, with its file and line; else the first picked line
  std::size_t matches = 0;      ///< how many were picked
  std::vector<double> numbers;  ///< all finite; none if there is a flaw
};

/// The groups of the picked matches. Files of any size are read a piece at a time.
Reading read_numbers(const Source& source, const Evidence& evidence);

/// The same for a pattern whose groups, if any, mean nothing.
Reading read_matches(const Source& source, const Evidence& evidence);

}  // namespace assay::apps

#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "apps/judge/reading.hpp"
#include "readers/pattern.hpp"

namespace assay::apps {

/// The numbers of one match. A flaw's `why` does not name the place.
Reading numbers_in(const readers::Pattern& pattern, std::string_view line,
                   const readers::Match& match);

/// Finds NaN, infinity and Fortran's row of stars.
const readers::Pattern& non_finite_pattern();

/// Whether `line` fails to match only because it has one of those where a group wants digits.
bool hides_non_finite(const readers::Pattern& pattern, std::string_view line);

}  // namespace assay::apps

#pragma once

#include <string>

#include "experiment/model/plan.hpp"

// JSON holds UTF-8 alone, but a command or a path may hold any bytes.
namespace assay::experiment {

/// As it comes back from a journal: with U+FFFD for each byte that is not UTF-8.
std::string as_stored(const std::string& text);

/// With `\xNN` for such bytes, so that it comes back equal and still tells them apart.
Identity storable(const Identity& identity);

}  // namespace assay::experiment

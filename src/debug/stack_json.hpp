#pragma once

#include <nlohmann/json_fwd.hpp>

#include "debug/stacks.hpp"

namespace assay::debug {

/// `finding`, `ranks` and `groups`: the same in every output and in the journal.
nlohmann::ordered_json stacks_json(const MergedStacks& stacks);

/// Throws a std::exception for what `stacks_json` cannot have written.
MergedStacks stacks_from_json(const nlohmann::ordered_json& json);

}  // namespace assay::debug

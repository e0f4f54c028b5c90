#pragma once

#include <string_view>

#include <nlohmann/json.hpp>

// How JSON from outside is parsed. Text that nests too deep counts as not being JSON; where a
// person should be told which it was, `require_shallow` comes first.
namespace assay::base {

/// Throws the library's exception. `Json` is `nlohmann::json` or `nlohmann::ordered_json`.
template <typename Json = nlohmann::json>
Json parse_json(std::string_view text);

/// Gives a value that `is_discarded()` in place of an exception, which would quote the text.
template <typename Json = nlohmann::json>
Json try_parse_json(std::string_view text);

}  // namespace assay::base

#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/toml.hpp"

namespace assay::apps {

enum class Holds : std::uint8_t {
  text,        ///< taken as it stands
  flag,        ///< true or false
  filled,      ///< a template
  pattern,     ///< a template that gives an RE2 expression
  number,      ///< a number, or a template that gives one
  expression,  ///< an integer, or an expression
  table,       ///< of `members`
};

enum class Many : std::uint8_t {
  one,
  list,   ///< or one value alone; for tables, [[key]]
  named,  ///< a table with keys of the user's choice
};

/// What a key of the format may hold.
struct Key {
  std::string_view name;
  Holds holds = Holds::filled;
  Many many = Many::one;
  std::vector<Key> members;
  std::span<const std::string_view> choices;  ///< for text; empty for any
};

/// Refuses an unknown key, a value of the wrong kind, and bad syntax in a template or pattern.
void check_shape(const base::TomlNode& table, const std::vector<Key>& keys);

/// The names that a checked table uses, each with the origin of one use.
using Uses = std::map<std::string, std::string>;
void collect_uses(const base::TomlNode& table, const std::vector<Key>& keys, Uses& uses);

/// Returns the number of its groups.
int check_pattern(const std::string& pattern, const std::string& origin);

/// "did you mean X?", or else "`lead` A, B, C".
std::string suggestion(std::string_view word, const std::vector<std::string>& known,
                       std::string_view lead);

}  // namespace assay::apps

#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/settings.hpp"

namespace assay::base {

/// A value of a TOML file, which knows where it stood.
struct TomlNode {
  enum class Kind : std::uint8_t { text, integer, fraction, truth, list, table };

  Kind kind = Kind::table;
  std::string key;
  std::string origin;                                ///< "kripke.toml:12: weak.size"
  std::string text;                                  ///< of a single value
  std::vector<TomlNode> items;                       ///< of a list; of a table, sorted by key
  std::pair<std::uint32_t, std::uint32_t> position;  ///< line and column

  bool is_single() const { return kind < Kind::list; }
  const TomlNode* find(std::string_view name) const;
  /// The text of a member; empty without one.
  std::string text_at(std::string_view name) const;
  Value value() const { return {text, origin}; }
  Error wrong(const std::string& cause, std::string fix) const;
};

/// A date, a NUL and more levels than `deepest` are refused.
TomlNode parse_toml(std::string_view toml, const std::string& file, int deepest = 64);

/// Values are replaced, tables merged, and lists of tables added.
void merge_over(TomlNode& under, const TomlNode& over);

/// `text` as TOML writes it, in 'single quotes' if that is asked for and possible.
std::string toml_string(const std::string& text, bool single_quotes);

}  // namespace assay::base

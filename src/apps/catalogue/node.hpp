#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/settings.hpp"

namespace assay::apps {

/// A value of an entry's file, which knows where it stood.
struct Node {
  enum class Kind : std::uint8_t { text, integer, fraction, truth, list, table };

  Kind kind = Kind::table;
  std::string key;
  std::string origin;       ///< "kripke.toml:12: weak.size"
  std::string text;         ///< of a single value
  std::vector<Node> items;  ///< of a list or a table

  const Node* find(std::string_view name) const;
  /// The text of a member; empty without one.
  std::string text_at(std::string_view name) const;
  base::Value value() const { return {text, origin}; }
  base::Error wrong(const std::string& cause, std::string fix) const;
};

Node parse_nodes(std::string_view toml, const std::string& file);

/// Values are replaced, tables merged, and lists of tables added.
void merge_over(Node& under, const Node& over);

}  // namespace assay::apps

#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/expression.hpp"
#include "base/toml.hpp"

namespace assay::apps {

struct App;
struct Choice;
class Scope;

using Names = std::map<std::string, base::Term>;

/// A table of an entry, whose values come with their templates filled for one number of ranks.
/// An absent key reads as empty. Every failure is a usage error that names the file and line.
class Table {
 public:
  /// The chosen mode's table, merged over the entry's.
  Table(const App& app, const Choice& choice, int ranks);

  base::Term name(const std::string& name) const;

  const base::TomlNode& node() const { return *node_; }
  bool has(std::string_view key) const { return node_->find(key) != nullptr; }
  bool is_on(std::string_view key) const { return node_->text_at(key) == "true"; }
  base::Error wrong(std::string_view key, const std::string& cause, std::string fix) const;

  std::string text(std::string_view key) const;
  /// A text and its origin, for base::Value's conversions.
  base::Value value(std::string_view key) const;
  /// Those that come out empty are dropped.
  std::vector<std::string> words(std::string_view key) const;
  /// As `words`; a relative path as the first is taken from the entry's folder.
  std::vector<std::string> command(std::string_view key) const;
  std::map<std::string, base::Value> named(std::string_view key) const;

  std::optional<base::Term> term(std::string_view key) const;
  std::optional<std::int64_t> integer(std::string_view key) const;
  std::vector<std::int64_t> integers(std::string_view key) const;
  std::optional<double> number(std::string_view key) const;
  std::vector<double> numbers(std::string_view key) const;

  std::optional<Table> table(std::string_view key) const;
  /// The [[key]] items whose `when` holds.
  std::vector<Table> items(std::string_view key) const;

 private:
  friend class Scope;
  Table(const base::TomlNode& node, std::shared_ptr<Scope> scope)
      : node_(&node), scope_(std::move(scope)) {}
  base::Lookup lookup() const;

  const base::TomlNode* node_ = nullptr;
  std::shared_ptr<Scope> scope_;
};

}  // namespace assay::apps

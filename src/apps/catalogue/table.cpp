#include "apps/catalogue/table.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include <fmt/format.h>

#include "apps/catalogue/format.hpp"
#include "apps/catalogue/parts.hpp"
#include "base/command.hpp"
#include "base/text.hpp"
#include "placement/grid.hpp"

namespace assay::apps {
namespace {

std::span<const base::TomlNode> values_under(const base::TomlNode& table, std::string_view key) {
  const base::TomlNode* member = table.find(key);
  if (member == nullptr) return {};
  if (member->kind == base::TomlNode::Kind::list) return member->items;
  return {member, 1};
}

constexpr std::size_t longest_chain_of_names = 32;

std::vector<int> grid_counts(const Table& grid, std::string_view key) {
  std::vector<int> counts;
  for (const std::int64_t count : grid.integers(key)) {
    const base::Value value{std::to_string(count), grid.node().find(key)->origin};
    counts.push_back(static_cast<int>(value.integer(1, std::numeric_limits<int>::max())));
  }
  return counts;
}

placement::GridRules grid_rules_of(const Table& grid) {
  placement::GridRules rules{.cells = grid_counts(grid, "cells"),
                             .must_divide = grid_counts(grid, "must-divide"),
                             .power_of_two = grid.is_on("power-of-two"),
                             .max_aspect = grid.number("max-aspect")};
  const std::size_t axes = std::max(rules.cells.size(), rules.must_divide.size());
  if (axes > 0) rules.dimensions = static_cast<int>(axes);
  if (grid.has("dimensions")) rules.dimensions = grid_counts(grid, "dimensions").at(0);
  if (rules.dimensions > placement::most_dimensions) {
    throw grid.wrong("dimensions", "has too many axes", "give 1 to 4");
  }
  for (const std::string_view key : {"cells", "must-divide"}) {
    if (grid.has(key) && std::ssize(grid.integers(key)) != rules.dimensions) {
      throw grid.wrong(key, fmt::format("does not have {} axes", rules.dimensions),
                       "give one expression for each");
    }
  }
  if (grid.has("min-cells")) {
    if (rules.cells.empty()) throw grid.wrong("min-cells", "needs a domain", "add cells");
    rules.min_cells = grid_counts(grid, "min-cells").at(0);
  }
  if (rules.max_aspect && *rules.max_aspect < 1) {
    throw grid.wrong("max-aspect", "is below 1", "give 1 for a cube, or more");
  }
  return rules;
}

}  // namespace

/// The values of an entry's names for one number of ranks, each computed when first used.
class Scope : public std::enable_shared_from_this<Scope> {
 public:
  /// `table` lives as long as `rules`.
  Scope(std::shared_ptr<const App::Rules> rules, const base::TomlNode& table, Names given)
      : rules_(std::move(rules)), table_(table), given_(std::move(given)) {}

  base::Term value_of(const std::string& name) {
    for (const Names* known : {&given_, &computed_}) {
      if (const auto found = known->find(name); found != known->end()) return found->second;
    }
    const bool circular = std::ranges::count(pending_, name) > 0;
    if (circular || pending_.size() == longest_chain_of_names) {
      throw table_.wrong(fmt::format("{} needs {}", base::join(pending_, " needs "), name),
                         circular ? "define one of them without the others"
                                  : fmt::format("chain at most {} names", longest_chain_of_names));
    }
    pending_.push_back(name);
    try {
      computed_[name] = compute(name);
    } catch (const base::Error&) {
      pending_.pop_back();
      throw;
    }
    pending_.pop_back();
    return computed_[name];
  }

 private:
  base::Term compute(const std::string& name) {
    const Table root(table_, shared_from_this());
    if (const auto let = root.table("let"); let && let->has(name)) return *let->term(name);
    if (const auto set = root.table("set"); set && set->has(name))
      return base::term_of(set->text(name));
    if (root.has("grid") && std::ranges::count(grid_axes, name) > 0) return grid_axis(name);
    if (name == "exe_dir") return program_folder();
    if (name == "exe") return root.command("program").at(0);
    throw table_.wrong(fmt::format("'{}' has no value here", name), "define it under [let]");
  }

  base::Term grid_axis(const std::string& name) {
    const Table table = *Table(table_, shared_from_this()).table("grid");
    const placement::GridRules rules = grid_rules_of(table);
    const auto ranks = static_cast<int>(std::get<std::int64_t>(value_of("ranks")));
    auto grid = placement::find_grid(ranks, rules);
    if (!grid) throw base::usage_error(placement::no_grid_text(ranks, rules), "change the size");
    grid->resize(grid_axes.size(), 1);
    for (std::size_t axis = 0; axis < grid_axes.size(); ++axis) {
      computed_[std::string(grid_axes[axis])] = std::int64_t{(*grid)[axis]};
    }
    return computed_[name];
  }

  base::Term program_folder() {
    const std::string program = base::text_of(value_of("exe"));
    // A dry run needs no binary.
    const auto path = base::find_program(program).value_or(program);
    return std::filesystem::absolute(path).lexically_normal().parent_path().string();
  }

  std::shared_ptr<const App::Rules> rules_;
  const base::TomlNode& table_;
  Names given_;
  Names computed_;
  std::vector<std::string> pending_;
};

Table::Table(const App& app, const Choice& choice, int ranks) : node_(&mode_of(app, choice).table) {
  Names names = chosen_names(app, choice);
  names.merge(rank_names(app.type));
  names["ranks"] = std::int64_t{ranks};
  scope_ = std::make_shared<Scope>(app.rules, *node_, std::move(names));
}

base::Term Table::name(const std::string& name) const { return scope_->value_of(name); }

base::Lookup Table::lookup() const {
  return [this](const std::string& used) { return name(used); };
}

base::Error Table::wrong(std::string_view key, const std::string& cause, std::string fix) const {
  return (has(key) ? node_->find(key) : node_)->wrong(cause, std::move(fix));
}

std::string Table::text(std::string_view key) const { return value(key).text; }

base::Value Table::value(std::string_view key) const {
  const base::TomlNode* member = node_->find(key);
  if (member == nullptr) return {"", node_->origin + "." + std::string(key)};
  return {base::fill_template(member->text, member->origin, lookup()), member->origin};
}

std::vector<std::string> Table::words(std::string_view key) const {
  std::vector<std::string> all;
  for (const base::TomlNode& item : values_under(*node_, key)) {
    std::string word = base::fill_template(item.text, item.origin, lookup());
    if (!word.empty()) all.push_back(std::move(word));
  }
  return all;
}

std::vector<std::string> Table::command(std::string_view key) const {
  std::vector<std::string> all = words(key);
  if (all.empty()) throw wrong(key, "names no program", "give one");
  if (all[0].find('/') != std::string::npos) {
    all[0] = (std::filesystem::path(base::text_of(name("entry_dir"))) / all[0]).lexically_normal();
  }
  return all;
}

std::map<std::string, base::Value> Table::named(std::string_view key) const {
  std::map<std::string, base::Value> all;
  if (const auto inner = table(key)) {
    for (const base::TomlNode& item : inner->node().items) all[item.key] = inner->value(item.key);
  }
  return all;
}

std::optional<base::Term> Table::term(std::string_view key) const {
  const base::TomlNode* member = node_->find(key);
  if (member == nullptr) return std::nullopt;
  return base::evaluate(member->text, member->origin, lookup());
}

std::optional<std::int64_t> Table::integer(std::string_view key) const {
  const auto all = integers(key);
  return all.empty() ? std::nullopt : std::optional(all[0]);
}

std::vector<std::int64_t> Table::integers(std::string_view key) const {
  std::vector<std::int64_t> all;
  for (const base::TomlNode& item : values_under(*node_, key)) {
    all.push_back(base::evaluate_integer(item.text, item.origin, lookup()));
  }
  return all;
}

std::optional<double> Table::number(std::string_view key) const {
  const auto all = numbers(key);
  return all.empty() ? std::nullopt : std::optional(all[0]);
}

std::vector<double> Table::numbers(std::string_view key) const {
  std::vector<double> all;
  for (const base::TomlNode& item : values_under(*node_, key)) {
    const std::string filled = base::fill_template(item.text, item.origin, lookup());
    const auto read = base::to_number<double>(base::trim(filled));
    if (!read || !std::isfinite(*read)) {
      throw item.wrong("'" + filled + "' is not a finite number",
                       "write one such as 1e-6, or an expression within {{ }}");
    }
    all.push_back(*read);
  }
  return all;
}

std::optional<Table> Table::table(std::string_view key) const {
  if (!has(key)) return std::nullopt;
  return Table(*node_->find(key), scope_);
}

std::vector<Table> Table::items(std::string_view key) const {
  std::vector<Table> all;
  for (const base::TomlNode& item : values_under(*node_, key)) {
    Table one(item, scope_);
    if (one.integer("when") != 0) all.push_back(std::move(one));
  }
  return all;
}

}  // namespace assay::apps

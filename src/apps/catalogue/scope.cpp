#include "apps/catalogue/scope.hpp"

#include <algorithm>
#include <limits>

#include <fmt/format.h>

#include "base/command.hpp"
#include "base/text.hpp"
#include "placement/grid.hpp"

namespace assay::apps {
namespace {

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

Term Scope::value_of(const std::string& name) {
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

Term Scope::compute(const std::string& name) {
  const Table root(table_, shared_from_this());
  if (const auto let = root.table("let"); let && let->has(name)) return *let->term(name);
  if (const auto set = root.table("set"); set && set->has(name)) return term_of(set->text(name));
  if (root.has("grid") && std::ranges::count(grid_axes, name) > 0) return grid_axis(name);
  if (name == "exe_dir") return program_folder();
  if (name == "exe") return root.command("program").at(0);
  throw table_.wrong(fmt::format("'{}' has no value here", name), "define it under [let]");
}

Term Scope::grid_axis(const std::string& name) {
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

Term Scope::program_folder() {
  const std::string program = text_of(value_of("exe"));
  // A dry run needs no binary.
  const auto path = base::find_program(program).value_or(program);
  return std::filesystem::absolute(path).lexically_normal().parent_path().string();
}

}  // namespace assay::apps

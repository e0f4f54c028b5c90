#include "placement/grid.hpp"

#include <limits>

#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "cli/commands/commands.hpp"
#include "cli/frame/output.hpp"
#include "report/json.hpp"

namespace assay::cli {
namespace {

std::vector<base::OptionGroup> grid_options() {
  using base::Arity;
  return {
      {"Limits",
       {{"dims", Arity::one, "N", "Axes, from 1 to 4 (default: those of --domain, or 3)", ""},
        {"domain", Arity::one, "XxYxZ", "Cells along each axis, which its ranks must divide", ""},
        {"uneven", Arity::flag, "", "The ranks need not divide the domain", ""},
        {"min-cells", Arity::one, "C", "The fewest cells of a rank along any axis", ""},
        {"power-of-two", Arity::flag, "", "A power of two ranks along every axis", ""},
        {"max-aspect", Arity::one, "R", "The most ranks along an axis, over the fewest", ""}}}};
}

std::vector<int> cells_in(const base::Value& domain) {
  std::vector<int> cells;
  for (const std::string_view field : base::split(domain.text, 'x')) {
    cells.push_back(base::to_number<int>(field).value_or(0));
  }
  if (cells.empty() || cells.size() > placement::most_dimensions || std::ranges::min(cells) < 1) {
    throw domain.wrong("is not a domain", "write 1 to 4 cell counts, each from 1 to " +
                                              std::to_string(std::numeric_limits<int>::max()) +
                                              ", as in 8x6x4");
  }
  return cells;
}

placement::GridRules grid_rules(const base::Settings& settings) {
  placement::GridRules rules{.power_of_two = settings.is_on("power-of-two")};
  if (const auto domain = settings.find("domain")) {
    rules.cells = cells_in(*domain);
    rules.dimensions = static_cast<int>(rules.cells.size());
    if (!settings.is_on("uneven")) rules.must_divide = rules.cells;
  }
  if (const auto dims = settings.find("dims")) {
    rules.dimensions = static_cast<int>(dims->integer(1, placement::most_dimensions));
    if (!rules.cells.empty() && rules.dimensions != std::ssize(rules.cells)) {
      throw dims->wrong("does not match the domain " + settings.text("domain"), "leave it out");
    }
  }
  if (const auto least = settings.find("min-cells")) {
    if (rules.cells.empty()) throw least->wrong("needs a domain", "add one, as in --domain 8x6x4");
    rules.min_cells = least->count();
  }
  if (const auto aspect = settings.find("max-aspect")) {
    rules.max_aspect = aspect->positive_number();
    if (rules.max_aspect < 1) throw aspect->wrong("is below 1", "give 1 for a cube, or more");
  }
  return rules;
}

int run_grid(const Arguments& arguments) {
  if (arguments.operands.size() != 1) {
    throw base::usage_error("grid needs one count of ranks", "write it as in assay grid 40");
  }
  const auto ranks =
      static_cast<int>(base::Value{arguments.operands[0], "the count of ranks"}.integer(
          1, placement::most_grid_ranks));
  const placement::Grid grid = placement::require_grid(
      ranks, grid_rules({{arguments.flags, base::variable_layer(grid_options())}}));
  const nlohmann::ordered_json object{{"schema", "assay.grid/1"}, {"ranks", ranks}, {"grid", grid}};
  print(arguments.json ? report::json_text(object) : placement::grid_text(grid) + "\n");
  return 0;
}

}  // namespace

Command grid_command() {
  return {"grid",
          "Find the most balanced process grid for N ranks",
          "N",
          "Examples:\n  assay grid 40                 # 5x4x2\n"
          "  assay grid 6 --domain 8x6x4   # 2x3x1",
          grid_options(),
          run_grid};
}

}  // namespace assay::cli

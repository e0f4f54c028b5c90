#include <algorithm>
#include <optional>

#include <fmt/format.h>

#include "apps/catalogue/arithmetic.hpp"
#include "apps/catalogue/parts.hpp"
#include "base/supervise.hpp"
#include "base/text.hpp"

namespace assay::apps {
namespace {

using Breach = std::optional<std::string>;

Breach breach_of_limit(const Table& item) {
  if (!item.has("value")) return std::nullopt;
  const std::string value = text_of(*item.term("value"));
  if (const auto wanted = item.term("equals"); wanted && text_of(*wanted) != value) {
    return fmt::format("{} is not {}", value, text_of(*wanted));
  }
  if (const auto all = item.words("one-of");
      item.has("one-of") && std::ranges::count(all, value) == 0) {
    return fmt::format("{} is not one of {}", value, base::join(all, ", "));
  }
  if (const auto most = item.integer("at-most"); most && item.integer("value") > most) {
    return fmt::format("{} is over {}", value, *most);
  }
  if (const auto least = item.integer("at-least"); least && item.integer("value") < least) {
    return fmt::format("{} is under {}", value, *least);
  }
  if (const auto unit = item.integer("multiple-of");
      unit && calculate(*item.integer("value"), "%", *unit) != 0) {
    return fmt::format("{} is not a multiple of {}", value, *unit);
  }
  return std::nullopt;
}

Breach breach_of_script(const Table& item) {
  if (!item.has("script")) return std::nullopt;
  const base::Command command{.argv = item.command("script")};
  if (!base::find_program(command.argv[0])) {
    throw item.wrong("script", "cannot run " + command.argv[0], "check its path and permissions");
  }
  const base::Captured result = base::capture(command);
  if (result.ending.succeeded()) return std::nullopt;
  const std::string output = result.out + result.err;
  const std::string_view said = base::trim(output).substr(0, 400);
  const std::string ending = command.argv[0] + " " + base::describe(result.ending);
  // Only a script that ended by itself has judged this count.
  if (result.ending.timed_out || !result.ending.exit_code) {
    throw base::Error(base::Exit::failed, item.node().origin + ": " + ending, "mend the script");
  }
  return said.empty() ? ending : base::printable(said);
}

std::vector<std::string> keep_constraints(const Table& mode, Breach (*breach_of)(const Table&)) {
  std::vector<std::string> warnings;
  for (const Table& item : mode.items("constraint")) {
    const Breach breach = breach_of(item);
    if (!breach) continue;
    std::string message = fmt::format("{} ({})", item.text("why"), *breach);
    if (!item.is_on("warn")) throw base::usage_error(message, "change the size or the parameters");
    warnings.push_back(std::move(message));
  }
  return warnings;
}

}  // namespace

std::vector<std::string> keep_limits(const Table& mode) {
  if (mode.has("grid")) mode.name("px");
  return keep_constraints(mode, breach_of_limit);
}

std::vector<std::string> keep_scripts(const Table& mode) {
  return keep_constraints(mode, breach_of_script);
}

}  // namespace assay::apps

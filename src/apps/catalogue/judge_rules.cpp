#include <algorithm>

#include "apps/catalogue/format.hpp"
#include "apps/catalogue/parts.hpp"

namespace assay::apps {
namespace {

Source source_in(const Table& table, bool has_numbers) {
  Source source{table.text("pattern"), table.text("file")};
  if (table.has("pick")) source.pick = table.value("pick").choice<Pick>(pick_words);
  if (!source.file.empty()) check_inside(table.value("file"));
  if (table.has("pattern") && check_pattern(source.pattern, table.value("pattern").origin) == 0 &&
      has_numbers) {
    throw table.wrong("pattern", "has no group", "put parentheses around the number");
  }
  return source;
}

double tolerance_in(const Table& item, std::string_view key) {
  const double tolerance = item.number(key).value_or(0);
  if (tolerance < 0) throw item.wrong(key, "is negative", "give 0 or more");
  return tolerance;
}

Check check_in(const Table& item) {
  Check check;
  check.kind = item.value("kind").choice<CheckKind>(check_kind_words);
  check.name = item.text("name");
  check.source = source_in(item, check.kind != CheckKind::says && check.kind != CheckKind::never);
  check.proves = !item.has("proves") || item.is_on("proves");
  check.unless = item.text("unless");
  if (item.has("unless")) check_pattern(check.unless, item.value("unless").origin);
  check.least = item.number("at-least");
  check.most = item.number("at-most");
  if (check.least && check.most && *check.least > *check.most) {
    throw item.wrong("at-least", "is over at-most", "swap them");
  }
  check.values = item.numbers("values");
  if (item.has("values") && check.values.empty()) throw item.wrong("values", "is empty", "add one");
  check.relative = tolerance_in(item, "relative");
  check.absolute = tolerance_in(item, "absolute");
  if (item.has("command")) check.command = item.command("command");
  return check;
}

}  // namespace

JudgeRules judge_rules_of(const Table& mode) {
  JudgeRules rules;
  if (const auto merit = mode.table("merit"); merit && merit->has("pattern")) {
    rules.merit = source_in(*merit, true);
  }
  for (const Table& item : mode.items("check")) {
    Check check = check_in(item);
    if (std::ranges::count(rules.checks, check.name, &Check::name) > 0) {
      throw item.wrong("name", "is that of another check", "give each its own");
    }
    rules.checks.push_back(std::move(check));
  }
  for (const Table& item : mode.items("excuse")) {
    const std::int64_t status = *item.integer("status");
    if (status < 1 || status > 255) throw item.wrong("status", "is no failure's", "give 1 to 255");
    rules.excuses.push_back({static_cast<int>(status), source_in(item, false).pattern});
  }
  return rules;
}

}  // namespace assay::apps

#include "apps/catalogue/table.hpp"

#include <cmath>
#include <span>

#include "apps/catalogue/batch_table.hpp"
#include "apps/catalogue/scope.hpp"
#include "base/text.hpp"

namespace assay::apps {
namespace {

std::span<const base::TomlNode> values_under(const base::TomlNode& table, std::string_view key) {
  const base::TomlNode* member = table.find(key);
  if (member == nullptr) return {};
  if (member->kind == base::TomlNode::Kind::list) return member->items;
  return {member, 1};
}

}  // namespace

Table::Table(const App& app, const Choice& choice, int ranks) : node_(&mode_of(app, choice).table) {
  Names names = chosen_names(app, choice);
  names.merge(rank_names(app.type));
  names["ranks"] = std::int64_t{ranks};
  scope_ = std::make_shared<Scope>(app.rules, *node_, std::move(names));
}

Term Table::name(const std::string& name) const { return scope_->value_of(name); }

Lookup Table::lookup() const {
  return [this](const std::string& used) { return name(used); };
}

base::Error Table::wrong(std::string_view key, const std::string& cause, std::string fix) const {
  return (has(key) ? node_->find(key) : node_)->wrong(cause, std::move(fix));
}

std::string Table::text(std::string_view key) const { return value(key).text; }

base::Value Table::value(std::string_view key) const {
  const base::TomlNode* member = node_->find(key);
  if (member == nullptr) return {"", node_->origin + "." + std::string(key)};
  return {fill_template(member->text, member->origin, lookup()), member->origin};
}

std::vector<std::string> Table::words(std::string_view key) const {
  std::vector<std::string> all;
  for (const base::TomlNode& item : values_under(*node_, key)) {
    std::string word = fill_template(item.text, item.origin, lookup());
    if (!word.empty()) all.push_back(std::move(word));
  }
  return all;
}

std::vector<std::string> Table::command(std::string_view key) const {
  std::vector<std::string> all = words(key);
  if (all.empty()) throw wrong(key, "names no program", "give one");
  if (all[0].find('/') != std::string::npos) {
    all[0] = (std::filesystem::path(text_of(name("entry_dir"))) / all[0]).lexically_normal();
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

std::optional<Term> Table::term(std::string_view key) const {
  const base::TomlNode* member = node_->find(key);
  if (member == nullptr) return std::nullopt;
  return evaluate(member->text, member->origin, lookup());
}

std::optional<std::int64_t> Table::integer(std::string_view key) const {
  const auto all = integers(key);
  return all.empty() ? std::nullopt : std::optional(all[0]);
}

std::vector<std::int64_t> Table::integers(std::string_view key) const {
  std::vector<std::int64_t> all;
  for (const base::TomlNode& item : values_under(*node_, key)) {
    all.push_back(evaluate_integer(item.text, item.origin, lookup()));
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
    const std::string filled = fill_template(item.text, item.origin, lookup());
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

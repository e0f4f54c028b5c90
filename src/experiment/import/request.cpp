#include "experiment/import/request.hpp"

#include <array>
#include <string_view>

#include "base/text.hpp"
#include "experiment/spec/resolve.hpp"

namespace assay::experiment {
namespace {

char resolve_separator(const base::Value& value) {
  if (value.text == "tab" || value.text == "\\t") return '\t';
  if (value.text == "space") return readers::any_gap;
  if (value.text.size() != 1 || value.text.find_first_of("\"\n") != std::string::npos) {
    throw value.wrong("is no separator", "give one character such as ';', or tab, or space");
  }
  return value.text[0];
}

readers::TableRules resolve_table_rules(const base::Settings& settings) {
  readers::TableRules rules{.unpaired = settings.is_on("unpaired")};
  if (const auto value = settings.find("separator"))
    rules.form.separator = resolve_separator(*value);
  if (const auto value = settings.find("decimal")) {
    constexpr std::array<std::string_view, 2> marks{"point", "comma"};
    rules.form.decimal_mark = value->index_in(marks) == 0 ? '.' : ',';
  }
  for (const base::Value& value : settings.all("column")) {
    const std::size_t equals = value.text.find('=');
    if (equals == std::string::npos || equals + 1 == value.text.size()) {
      throw value.wrong("names no column", "write ROLE=NAME, as in arm=compiler");
    }
    const base::Value role{value.text.substr(0, equals), value.origin};
    const std::string name = base::lower_case(value.text.substr(equals + 1));
    rules.columns.emplace_back(role.choice<readers::Role>(readers::role_names), name);
    rules.form.known_names.push_back(name);
  }
  return rules;
}

}  // namespace

ImportRequest resolve_import(const base::Settings& settings) {
  ImportRequest request{.design = resolve_statistics(settings),
                        .rule = resolve_stop_rule(settings),
                        .replay = settings.is_on("replay"),
                        .metrics = settings.all("metric"),
                        .higher_is_better = settings.all("higher-is-better"),
                        .lower_is_better = settings.all("lower-is-better"),
                        .exact = settings.all("exact"),
                        .format = settings.find("from"),
                        .arms = settings.find("arms"),
                        .table = resolve_table_rules(settings)};
  request.design.arms = resolve_names(settings);
  if (const auto expect = settings.find("expect"))
    request.expect = static_cast<std::size_t>(expect->count());
  return request;
}

}  // namespace assay::experiment

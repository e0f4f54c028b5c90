#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "readers/benchmark/result_list.hpp"
#include "readers/number.hpp"
#include "readers/unit.hpp"

namespace assay::readers::benchmark {
namespace {

// The mean of all numbers in lists of any depth.
struct Mean {
  double sum = 0;
  double count = 0;
  bool is_sound = true;

  // In a histogram each number comes as [value, count].
  void add(const nlohmann::json& part, bool is_histogram) {
    if (is_histogram && part.is_array() && part.size() == 2 && part[0].is_number() &&
        part[1].is_number()) {
      sum += part[0].get<double>() * part[1].get<double>();
      count += part[1].get<double>();
    } else if (part.is_array()) {
      for (const auto& item : part) add(item, is_histogram);
    } else if (part.is_number() && !is_histogram) {
      sum += part.get<double>();
      ++count;
    } else {
      is_sound = false;
    }
  }

  std::optional<double> value() const {
    return is_sound && count > 0 ? std::optional(sum / count) : std::nullopt;
  }
};

// Neighbouring rounds share their luck, so thousands say little more than a few stretches of them.
std::vector<double> stretches_of(const nlohmann::json& rounds) {
  constexpr std::size_t most_stretches = 20;
  if (!rounds.is_array()) return {};
  std::vector<Mean> means(std::min(rounds.size(), most_stretches));
  for (std::size_t i = 0; i < rounds.size(); ++i)
    means[i * means.size() / rounds.size()].add(rounds[i], false);
  std::vector<double> values;
  for (const Mean& mean : means) {
    if (!mean.value() || check_sample(*mean.value(), "")) return {};
    values.push_back(*mean.value());
  }
  return values;
}

// An object gives a parameter for each of its members.
void add_parameters(const nlohmann::json& result, const std::vector<std::string>& paths,
                    Parameter::Kind kind, std::vector<Parameter>& into) {
  const auto add = [&](const std::string& key, const nlohmann::json& value) {
    const std::string text = text_of(value);
    if (kind == Parameter::Kind::key) return into.push_back({kind, key, text});
    set_parameter(into, kind, key, text);
  };
  for (const std::string& path : paths) {
    const nlohmann::json& member = member_at(result, path);
    if (member.is_object()) {
      for (const auto& item : member.items()) add(item.key(), item.value());
    } else if (!member.is_null()) {
      add(path, member);
    }
  }
}

class JsonParser : public Parser {
 public:
  JsonParser(const Rules& rules, std::string_view column, Sheet& sheet)
      : rules_(rules),
        wanted_(column.empty() ? rules.columns[0].names[0] : column),
        sheet_(sheet),
        list_(rules.list, rules.row, sheet,
              {.result = [this](const nlohmann::json& result) { take_result(result); }}) {}

  void take(std::string_view line) override { list_.take(line); }
  void finish() override { list_.finish(); }

 private:
  void take_result(const nlohmann::json& result) {
    using enum Parameter::Kind;
    Entry entry{.label = text_at(result, rules_.paths.label)};
    add_parameters(result, rules_.paths.keys, key, entry.parameters);
    add_parameters(result, rules_.paths.parameters, setting, entry.parameters);
    add_parameters(result, rules_.paths.notes, note, entry.parameters);
    if (entry.label.empty()) return refuse("a result has no " + rules_.paths.label);
    std::set<std::string> taken;
    for (const ColumnRule& rule : rules_.columns) {
      const auto& values = member_at(result, rule.value.empty() ? rule.histogram : rule.value);
      const bool named = std::ranges::count(rule.names, wanted_) > 0;
      entry.column = named ? wanted_ : rule.names[0];
      if (values.empty() || (!named && wanted_ != every_column)) continue;
      if (taken.insert(entry.column).second) add_runs(result, rule, values, entry);
    }
    if (taken.empty()) refuse(fmt::format("{} has no {}", excerpt(entry.label, 100), wanted_));
  }

  void add_runs(const nlohmann::json& result, const ColumnRule& rule, const nlohmann::json& values,
                Entry entry) {
    entry.unit = rule.unit_at.empty() ? rule.unit : text_at(result, rule.unit_at);
    if (entry.unit.empty() && !rule.unit_at.empty())
      return refuse(fmt::format("{} has no {}", excerpt(entry.label, 100), rule.unit_at));
    entry.higher_is_better = rule.higher_is_better || is_rate(read_unit(entry.unit).base);
    entry.rounds = stretches_of(member_at(result, rule.rounds));
    for (const auto& run : values.is_array() ? values : nlohmann::json::array({values})) {
      Mean mean;
      mean.add(run, rule.value.empty());
      if (!mean.value()) {
        return refuse(
            fmt::format("the {} of {} is no number", entry.column, excerpt(entry.label, 100)));
      }
      entry.value = *mean.value();
      sheet_.add(entry);
    }
  }

  void refuse(const std::string& cause) {
    sheet_.report(Problem::Kind::unusable, cause,
                  "give the JSON as the program wrote it, and choose a column that it has");
  }

  const Rules& rules_;
  std::string wanted_;
  Sheet& sheet_;
  ResultList list_;
};

}  // namespace

std::unique_ptr<Parser> json_parser(const Rules& rules, std::string_view column, Sheet& sheet) {
  return std::make_unique<JsonParser>(rules, column, sheet);
}

}  // namespace assay::readers::benchmark

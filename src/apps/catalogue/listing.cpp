#include "apps/catalogue/listing.hpp"

#include <algorithm>
#include <map>
#include <span>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "apps/catalogue/format.hpp"
#include "apps/catalogue/table.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "experiment/model/spelling.hpp"
#include "report/json.hpp"

namespace assay::apps {
namespace {

using experiment::spelling_of;

std::vector<std::string> listed_modes(const App& app) {
  std::vector<std::string> names;
  names.reserve(app.modes.size());
  for (const Mode mode : app.modes) names.push_back(spelling_of(mode, mode_names));
  return names;
}

bool is_shipped(const App& app) { return app.file.parent_path() == base::shared_folder() / "apps"; }

std::string status_in_words(const App& app) {
  const AppStatus status = status_of(app);
  if (status == AppStatus::no_distributed_path) return "without a distributed path";
  if (status == AppStatus::unverified) return "unverified";
  return fmt::format("run by {} on {}", is_shipped(app) ? "us" : "its author",
                     base::counted(static_cast<std::size_t>(app.validated_ranks), "rank"));
}

std::ptrdiff_t count_with_status(const std::vector<App>& apps, AppStatus status) {
  return std::ranges::count(apps, status, status_of);
}

// The texts under `key` of each member of `table`'s `list`.
std::vector<std::string> listed_texts(const base::TomlNode& table, std::string_view list,
                                      std::string_view key) {
  std::vector<std::string> texts;
  if (const base::TomlNode* items = table.find(list)) {
    for (const base::TomlNode& item : items->items) texts.push_back(item.text_at(key));
  }
  return texts;
}

std::map<std::string, std::string> listed_parameters(const ModeRules& mode) {
  std::map<std::string, std::string> parameters;
  if (const base::TomlNode* set = mode.table.find("set")) {
    for (const base::TomlNode& item : set->items) {
      if (mode.uses.contains(item.key)) parameters[item.key] = item.text;
    }
  }
  return parameters;
}

// A limit's numbers differ from point to point, so each stands as its expression: <px * py>.
std::string with_placeholders(std::string text) {
  std::size_t open = 0;
  while ((open = text.find("{{", open)) != std::string::npos) {
    const std::size_t close = text.find("}}", open);
    if (close == std::string::npos) break;
    text.replace(close, 2, ">").replace(open, 2, "<");
    open = close;
  }
  return text;
}

// As the default problem has it on one rank, without GPUs.
std::string usual_text(const App& app, Mode mode, std::string_view key, const std::string& raw) {
  try {
    const Table table(app, Choice{.mode = mode}, 1);
    return key == "program" ? table.text(key) : base::text_of(table.name(std::string(key)));
  } catch (const base::Error&) {
    return with_placeholders(raw);
  }
}

report::Facts mode_facts(const App& app, Mode which, const ModeRules& mode) {
  report::Facts facts{
      {{"program", usual_text(app, which, "program", mode.table.text_at("program"))}}};
  if (mode.table.find("size") != nullptr)
    facts.items.emplace_back("--size", mode.table.text_at("size"));
  for (const auto& [name, value] : listed_parameters(mode)) {
    facts.items.emplace_back("--set", name + "=" + usual_text(app, which, name, value));
  }
  for (const std::string& why : listed_texts(mode.table, "constraint", "why")) {
    facts.items.emplace_back("limit", with_placeholders(why));
  }
  for (const std::string& name : listed_texts(mode.table, "check", "name")) {
    facts.items.emplace_back("check", with_placeholders(name));
  }
  return facts;
}

report::Facts take_common_facts(std::vector<report::Facts>& modes) {
  report::Facts common = modes.front();
  for (const report::Facts& mode : modes) {
    std::erase_if(common.items,
                  [&](auto& fact) { return std::ranges::count(mode.items, fact) == 0; });
  }
  for (report::Facts& mode : modes) {
    for (const auto& fact : common.items) std::erase(mode.items, fact);
  }
  return common;
}

bool can_pass(const Problem& problem) {
  return std::ranges::any_of(problem.rules.checks, [](const Check& check) {
    return check.proves && check.kind != CheckKind::never;
  });
}

nlohmann::ordered_json listed_app(const App& app) {
  auto modes = nlohmann::ordered_json::object();
  for (const auto& [mode, rules] : app.rules->modes) {
    auto& entry = modes[spelling_of(mode, mode_names)] = {{"set", listed_parameters(rules)}};
    if (rules.table.find("size") != nullptr) entry["size"] = rules.table.text_at("size");
  }
  return {{"name", app.name},
          {"type", spelling_of(app.type, type_names)},
          {"status", spelling_of(status_of(app), app_status_names)},
          {"validated_ranks", app.validated_ranks},
          {"shipped", is_shipped(app)},
          {"title", app.title},
          {"file", app.file.string()},
          {"gpu_binding", spelling_of(app.gpu_binding, gpu_binding_names)},
          {"gpu_aware", spelling_of(app.gpu_aware, gpu_aware_names)},
          {"block_order", app.block_order},
          {"merit",
           {{"name", app.merit.name},
            {"unit", app.merit.unit},
            {"kind", spelling_of(app.merit.kind, merit_kind_names)}}},
          {"modes", modes},
          {"notes", app.notes}};
}

nlohmann::ordered_json listed_apps(const std::vector<App>& apps) {
  auto list = nlohmann::ordered_json::array();
  for (const App& app : apps) list.push_back(listed_app(app));
  return {{"schema", "assay.apps/1"},
          {"distributed", count_with_status(apps, AppStatus::distributed)},
          {"apps", list}};
}

}  // namespace

report::Document catalogue_page(const std::vector<App>& apps) {
  report::Table table{.columns = {{"app"}, {"status"}, {"modes"}, {"type"}}};
  for (const App& app : apps) {
    table.rows.push_back({app.name, status_in_words(app), base::join(listed_modes(app), " "),
                          spelling_of(app.type, type_names)});
  }
  const report::Paragraph summary{fmt::format(
      "{} of {} validated as distributed, {} run on one rank only, {} unverified, {} without a "
      "distributed path.",
      count_with_status(apps, AppStatus::distributed), apps.size(),
      count_with_status(apps, AppStatus::one_rank), count_with_status(apps, AppStatus::unverified),
      count_with_status(apps, AppStatus::no_distributed_path))};
  return {.blocks = {table, summary}};
}

report::Document entry_page(const App& app) {
  const std::string unit = app.merit.unit.empty() ? "" : " (" + app.merit.unit + ")";
  report::Document page;
  page.blocks.emplace_back(report::Headline{app.name, app.title});
  page.blocks.emplace_back(
      report::Facts{{{"status", status_in_words(app)},
                     {"type", spelling_of(app.type, type_names)},
                     {"figure of merit", app.merit.name + unit},
                     {"GPU binding", spelling_of(app.gpu_binding, gpu_binding_names)},
                     {"GPU-aware MPI", spelling_of(app.gpu_aware, gpu_aware_names)},
                     {"rank order", app.block_order ? "block" : "any"},
                     {"file", app.file.string()}}});
  for (const std::string& note : app.notes) page.blocks.emplace_back(report::Paragraph{note});
  std::vector<report::Facts> modes;
  for (const auto& [mode, rules] : app.rules->modes) modes.push_back(mode_facts(app, mode, rules));
  const auto add = [&](const std::string& heading, const report::Facts& facts) {
    if (facts.items.empty()) return;
    page.blocks.emplace_back(report::Heading{heading});
    page.blocks.emplace_back(facts);
  };
  if (modes.size() > 1) add("Every mode", take_common_facts(modes));
  for (std::size_t i = 0; i < modes.size(); ++i) {
    if (modes[i].items.empty()) modes[i].items.emplace_back("as above", "");
    add("--mode " + spelling_of(app.modes[i], mode_names), modes[i]);
  }
  return page;
}

report::Document trials_page(const App& app, const std::vector<Trial>& trials) {
  report::Table table{.columns = {{"mode"}, {"ranks", report::Align::right}, {"on"}, {"problem"}}};
  std::vector<std::string> warnings;
  const auto warn = [&](const std::string& text) {
    if (std::ranges::count(warnings, text) == 0) warnings.push_back(text);
  };
  for (const Trial& trial : trials) {
    const std::string mode = spelling_of(trial.mode, mode_names);
    table.rows.push_back({mode, std::to_string(trial.ranks), trial.gpus ? "GPUs" : "CPUs",
                          trial.problem ? trial.problem->size : "refused"});
    if (!trial.problem) {
      warn(fmt::format("{}: {}; {}", mode, trial.refusal->what(), trial.refusal->fix()));
      continue;
    }
    if (trial.problem->size.empty()) table.rows.back().back() = "valid";
    for (const std::string& text : trial.problem->warnings) warn(mode + ": " + text);
    if (!can_pass(*trial.problem))
      warn(mode + ": no check proves the answer, so runs are unchecked");
    for (const Stage& stage : trial.problem->stages) {
      if (!base::find_program(stage.argv[0])) warn(stage.argv[0] + " is not found; see --exe");
    }
    for (const Check& check : trial.problem->rules.checks) {
      if (!check.command.empty() && !base::find_program(check.command[0]))
        warn(fmt::format("the check '{}' cannot run {}", check.name, check.command[0]));
    }
  }
  report::Document page{.blocks = {report::Headline{app.name, "the entry is well formed"}}};
  if (!trials.empty()) page.blocks.emplace_back(table);
  for (const std::string& text : warnings) page.blocks.emplace_back(report::Warning{text});
  return page;
}

std::string catalogue_json(const std::vector<App>& apps) {
  return report::json_text(listed_apps(apps));
}

std::string trials_json(const App& app, const std::vector<Trial>& trials) {
  auto object = listed_apps({app});
  auto& list = object["problems"] = nlohmann::ordered_json::array();
  for (const Trial& trial : trials) {
    list.push_back({{"mode", spelling_of(trial.mode, mode_names)},
                    {"ranks", trial.ranks},
                    {"gpus", trial.gpus},
                    {"valid", trial.problem.has_value()}});
    auto& item = list.back();
    if (trial.problem) {
      item["size"] = trial.problem->size;
      item["argv"] = trial.problem->stages.back().argv;
      item["decks"] = trial.problem->decks;
      item["warnings"] = trial.problem->warnings;
    } else {
      item["message"] = trial.refusal->what();
      item["nearby"] = base::parse_json<nlohmann::ordered_json>(trial.refusal->fields().at(0).json);
    }
  }
  return report::json_text(object);
}

}  // namespace assay::apps

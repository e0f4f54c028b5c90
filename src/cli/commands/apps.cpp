#include <unistd.h>

#include <algorithm>

#include "apps/catalogue/listing.hpp"
#include "base/console.hpp"
#include "cli/commands/commands.hpp"
#include "cli/frame/output.hpp"
#include "report/render.hpp"

namespace assay::cli {
namespace {

void print_apps_page(const report::Document& page) {
  print(report::render_text(page, base::wants_colour(STDOUT_FILENO)));
}

std::vector<int> counts_to_try(const base::Settings& settings, std::string_view name) {
  std::vector<int> counts;
  if (const auto list = settings.find(name)) {
    for (const base::Value& item : list->items()) counts.push_back(item.count());
  }
  return counts;
}

int check_app(const apps::App& app, const Arguments& arguments) {
  const base::Settings settings{{arguments.flags}};
  const apps::Choice choice =
      apps::resolve_choice(settings, {arguments.operands.begin() + 2, arguments.operands.end()});
  const apps::Survey survey{settings.find("mode") ? std::vector{choice.mode} : app.modes,
                            counts_to_try(settings, "ranks"), counts_to_try(settings, "gpus")};
  const std::vector<apps::Trial> trials = apps::try_problems(app, choice, survey);
  const auto refused = std::ranges::find_if(trials, [](const auto& one) { return !one.problem; });
  if (refused != trials.end() && (settings.find("ranks") || settings.find("gpus"))) {
    throw base::Error(*refused->refusal);
  }
  if (arguments.json) {
    print(apps::trials_json(app, trials));
  } else {
    print_apps_page(apps::trials_page(app, trials));
  }
  return 0;
}

int run_apps(const Arguments& arguments) {
  const std::vector<std::string>& words = arguments.operands;
  if (arguments.before_dashes == 2 && words[0] == "check") {
    return check_app(apps::find_app(words[1]), arguments);
  }
  const bool shows_one = words.size() == 2 && words[0] == "show";
  if (!shows_one && !words.empty()) {
    throw base::usage_error("apps takes show APP, check APP, or nothing",
                            "write it as in assay apps show lammps");
  }
  if (!arguments.flags.empty()) {
    throw base::usage_error("--" + arguments.flags.begin()->first + " is only for apps check",
                            "leave it out");
  }
  const auto listed = shows_one ? std::vector{apps::find_app(words[1])} : apps::catalogue();
  if (arguments.json) {
    print(apps::catalogue_json(listed));
  } else {
    print_apps_page(shows_one ? apps::entry_page(listed[0]) : apps::catalogue_page(listed));
  }
  return 0;
}

}  // namespace

Command apps_command() {
  using base::Arity;
  return {"apps",
          "List the apps that Assay can scale, or show or check one",
          "[show APP | check APP [-- ARGUMENT…]]",
          "The flags are for check, which tries every mode unless --mode names one.\n\n"
          "Examples:\n  assay apps show kripke\n  assay apps check ./mine.toml\n"
          "  assay apps check kripke --mode strong --gpus 8,40",
          {apps::choice_options(),
           {"The counts",
            {{"ranks", Arity::commas, "N,…", "Counts of ranks that must work without GPUs", ""},
             {"gpus", Arity::commas, "N,…", "Counts of GPUs that must work, a rank to each", ""}}}},
          run_apps};
}

}  // namespace assay::cli

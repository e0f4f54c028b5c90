#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "apps/catalogue/app.hpp"
#include "apps/judge/rules.hpp"
#include "apps/shard/batch.hpp"
#include "base/command.hpp"
#include "base/settings.hpp"

namespace assay::apps {

/// What the user asks of an app, whatever the number of ranks.
struct Choice {
  Mode mode = Mode::smoke;
  std::optional<base::Value> size;
  std::vector<base::Value> assignments;  ///< NAME=VALUE, for the entry's parameters
  std::vector<std::string> extra;        ///< further arguments of the program
  std::string exe;                       ///< empty for the entry's own program, on the PATH
  bool gpus = false;
  bool gpu_aware = false;
};

/// `--mode`, `--size`, `--set` and `--exe`.
base::OptionGroup choice_options();
Choice resolve_choice(const base::Settings& settings, std::vector<std::string> extra);

/// One launch. All stages of a problem run on the same ranks, in one folder; the last is measured.
struct Stage {
  std::vector<std::string> argv;
  base::Variables variables;
};

/// A valid problem for one number of ranks, with no template left in it.
struct Problem {
  int ranks = 1;
  std::string size;  ///< for people: "160x128x64 zones"
  double work = 1;   ///< in proportion to all that the ranks compute together
  std::vector<Stage> stages;
  std::map<std::string, std::string> decks;            ///< generated files, by name
  std::map<std::string, std::filesystem::path> links;  ///< the user's inputs, by name in the folder
  std::vector<std::string> warnings;
  JudgeRules rules;
  std::optional<Batch> batch;  ///< always for shards, and at times for replicas
};

/// Needs no binary. An invalid problem is a usage error that offers nearby counts.
Problem problem_for(const App& app, const Choice& choice, int ranks);

/// Puts the decks and links in `folder`, which is the run's own.
void lay_out(const Problem& problem, const std::filesystem::path& folder);
/// Shell lines that do the same, for a dry run.
std::vector<std::string> lay_out_lines(const Problem& problem, const std::filesystem::path& folder);

/// A problem, or why there is none.
struct Trial {
  Mode mode = Mode::smoke;
  int ranks = 1;
  bool gpus = false;
  std::optional<Problem> problem;
  std::optional<base::Error> refusal;
};

struct Survey {
  std::vector<Mode> modes;
  std::vector<int> ranks;  ///< with neither list, some usual counts are tried
  std::vector<int> gpus;
};

/// Works out each mode's problem at each count; only constraints' scripts are run. A mode that
/// works at no usual count, nor near one, is a usage error.
std::vector<Trial> try_problems(const App& app, Choice choice, const Survey& survey);

}  // namespace assay::apps

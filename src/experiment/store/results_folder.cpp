#include "experiment/store/results_folder.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>

#include <fmt/format.h>

#include "base/console.hpp"
#include "base/file.hpp"
#include "base/text.hpp"
#include "experiment/original/block_logs.hpp"
#include "experiment/run/context.hpp"
#include "experiment/run/input_finder.hpp"
#include "experiment/run/loop.hpp"
#include "experiment/store/stored_text.hpp"
#include "launch/guard.hpp"

namespace assay::experiment {
namespace {

namespace fs = std::filesystem;

bool is_scale_folder(std::string_view name) {
  const std::size_t middle = name.find("n-");
  return middle != std::string_view::npos && name.ends_with('r') &&
         base::to_number<unsigned>(name.substr(0, middle)) &&
         base::to_number<unsigned>(name.substr(middle + 2, name.size() - middle - 3));
}

// Other files, such as a batch job's output, stay where their owner put them.
bool belongs_to_results(const std::string& name) {
  return name == "experiment.toml" || name == "report.html" || name == "live" ||
         name == plots_name || name.starts_with(journal_name) || is_scale_folder(name);
}

fs::path make_sibling(const fs::path& folder) {
  for (int number = 1;; ++number) {
    fs::path sibling = fmt::format("{}.old-{}", fs::canonical(folder).string(), number);
    if (mkdir(sibling.c_str(), 0777) == 0) return sibling;
    if (errno != EEXIST) {
      throw base::system_error("cannot make " + sibling.string() + " for the old results");
    }
  }
}

// With no journal beside them, they are the original's.
void keep_earlier_block_logs(const fs::path& folder, const Spec& spec) {
  for (const auto& entry : fs::directory_iterator(folder)) {
    if (!is_block_log(entry)) continue;
    if (spec.fresh) return move_aside(folder, "--fresh was given");
    throw base::usage_error(
        entry.path().string() + " holds runs that are in no journal, so Assay cannot add to them",
        "set another OUTROOT, or pass --fresh to move them aside");
  }
}

Changes changes_of_experiment(const Stored& stored, const Spec& spec, const ReadyArms& arms) {
  auto changes = differences(stored.identity, storable(identity_of(spec)));
  if (spec.seed && spec.seed != stored.seed) {
    changes.push_back(fmt::format("--seed was {}, and is now {}", stored.seed, *spec.seed));
  }
  if (!changes.empty()) return {changes};
  // The loop takes the journal's arms and scales for the spec's.
  if (stored.history.design.arms != spec.design.arms ||
      stored.history.scales.size() != spec.scales.size()) {
    return {.certain = {"its journal has other arms or scales"}};
  }
  return changed_since(stored.inputs, stored.history.context, spec, arms);
}

std::optional<std::string> reason_to_start_anew(const std::optional<Stored>& stored,
                                                const Spec& spec, const ReadyArms& arms) {
  if (spec.fresh) return "--fresh was given";
  if (!stored) return std::nullopt;
  const Changes changes = changes_of_experiment(*stored, spec, arms);
  if (!changes.certain.empty())
    return "the experiment has changed:" + listed_changes(changes.certain);
  if (!spec.out && is_finished(stored->history, spec.rule))
    return "the last such experiment was finished";
  const bool is_gated = spec.rule.gate.regression || !spec.rule.gate.verdicts.empty();
  if (is_gated && !changes.possible.empty() && has_pairs(stored->history))
    return "--fail-if takes no old pairs of code that may have changed:" +
           listed_changes(changes.possible);
  return std::nullopt;
}

}  // namespace

Changes changed_since(Inputs before, const Context& context, const Spec& spec,
                      const ReadyArms& arms) {
  std::erase_if(before, [&](const auto& input) {
    return input.first.starts_with('/') && is_declared_output(spec, input.first);
  });
  Changes changes = changed_inputs(before, arms.inputs);
  if (!has_variables(before)) base::append(changes.certain, tuning_changes(context, spec, arms));
  return changes;
}

bool has_pairs(const History& history) {
  return std::ranges::any_of(history.scales,
                             [](const ScaleHistory& scale) { return !scale.pairs.empty(); });
}

void move_aside(const fs::path& folder, const std::string& why) {
  std::vector<std::string> names;
  for (const auto& entry : fs::directory_iterator(folder)) {
    const std::string name = entry.path().filename();
    if ((belongs_to_results(name) || is_block_log(entry)) && name != journal_name)
      names.push_back(name);
  }
  // The journal goes last, so that a move that was cut short is taken up again.
  if (fs::exists(folder / journal_name)) names.emplace_back(journal_name);
  const fs::path sibling = make_sibling(folder);
  for (const std::string& name : names) {
    if (std::rename((folder / name).c_str(), (sibling / name).c_str()) != 0) {
      throw base::system_error("cannot move " + (folder / name).string() + " aside");
    }
  }
  base::sync_folder(sibling);
  base::note(fmt::format("starting anew, because {}\nthe old results are kept in {}", why,
                         fs::proximate(sibling).string()));
}

void refuse_to_overwrite(const fs::path& folder) {
  for (const char* name : {"experiment.toml", "report.html"}) {
    if (!fs::exists(folder / name)) continue;
    throw base::usage_error(
        fmt::format("{} has no journal, and Assay would write over its {}", folder.string(), name),
        "name another folder with --out");
  }
}

void clear_after_start(const fs::path& folder, const std::string& mark) {
  if (!mark.empty()) launch::end_leftovers(mark);
  std::error_code ignored;
  fs::remove_all(folder / opened_name, ignored);
  for (const auto& run : fs::directory_iterator(folder / "live", ignored)) {
    fs::remove(run.path() / launch::private_variables_name, ignored);
  }
}

std::string listed_changes(std::vector<std::string> changes) {
  constexpr std::size_t most_shown = 8;
  if (changes.size() > most_shown) {
    changes[most_shown - 1] = fmt::format("and {} more", changes.size() - most_shown + 1);
    changes.resize(most_shown);
  }
  return "\n  " + base::join(changes, "\n  ");
}

bool is_finished(const History& history, const StopRule& rule) {
  return std::ranges::none_of(history.scales, [&](const ScaleHistory& scale) {
    return needs_pairs(history.design, rule, scale);
  });
}

Opened open_results(const fs::path& folder, const Spec& spec, const ReadyArms& arms) {
  if (!fs::exists(folder / journal_name)) {
    refuse_to_overwrite(folder);
    if (spec.from_env) keep_earlier_block_logs(folder, spec);
    return {};
  }
  Opened opened;
  try {
    opened.stored = load_journal(folder / journal_name);
  } catch (const base::Error&) {
    if (!spec.fresh) throw;
  }
  if (opened.stored) opened.earlier_mark = opened.stored->last_mark;
  clear_after_start(folder, opened.earlier_mark);
  if (const auto why = reason_to_start_anew(opened.stored, spec, arms)) {
    move_aside(folder, *why);
    opened.stored.reset();
  }
  return opened;
}

Stored read_results(const fs::path& place) {
  std::error_code ignored;
  const fs::path path = fs::is_regular_file(place, ignored) ? place : place / journal_name;
  auto stored = load_journal(path);
  if (!stored) {
    throw base::usage_error(
        place.string() + " holds no results",
        fmt::format("name the folder of an experiment, which has a {}", journal_name));
  }
  return std::move(*stored);
}

}  // namespace assay::experiment

#include "experiment/run/input_keeper.hpp"

#include <fmt/format.h>

#include "experiment/run/input_finder.hpp"
#include "experiment/run/same_arms.hpp"
#include "experiment/run/setups.hpp"
#include "experiment/store/input_changes.hpp"
#include "experiment/store/results_folder.hpp"

namespace assay::experiment {

InputKeeper::InputKeeper(const Spec& spec, const ReadyArms& arms,
                         const std::filesystem::path& results, Journal journal)
    : spec_(spec), arms_(arms), results_(absolute(results)), journal_(std::move(journal)) {
  for (const auto& [path, input] : journal_.inputs) {
    const bool is_named = input.role < Role::opened && arms.inputs.contains(path);
    const bool is_read = input.role == Role::opened || input.role == Role::folder;
    if (is_named || (is_read && !is_declared_output(spec, path))) watch_.add(path, input);
  }
  if (has_variables(journal_.inputs)) return;
  for (const auto& [name, input] : arms.inputs) {
    if (input.role == Role::variables) pending_[name] = input;
  }
  pending_["the inputs of the first runs"] = {Role::unseen, "an earlier Assay made them"};
}

void InputKeeper::guess(std::size_t arm) { take(arm, {.unseen = "there was no warm-up"}, true); }

// The watching may be what a warm-up failed of, so the next goes without it.
void InputKeeper::begin_run(std::size_t arm, bool is_warm_up) {
  log_.reset();
  if (!is_warm_up) return;
  if (failed_when_watched_.erase(arm) == 0) {
    log_.emplace(results_ / opened_name);
  } else {
    has_seen_all_ = false;
  }
}

base::Command InputKeeper::watched(base::Command command, std::size_t nodes) {
  if (log_) log_->watch(command, nodes);
  return command;
}

void InputKeeper::end_warm_up(std::size_t arm, bool ran_well) {
  if (log_) {
    if (!ran_well) failed_when_watched_.insert(arm);
    take(arm, log_->read(), ran_well);
    log_.reset();
  } else if (ran_well && !readings_.contains(arm)) {
    take(arm, {.unseen = "the warm-up that was watched failed"}, true);
  }
  check();
}

void InputKeeper::take(std::size_t arm, const launch::Touched& touched, bool ran_well) {
  const ArmSpec& own = spec_.arms[arm];
  Reading reading = reading_of(touched, spec_, arms_.files[arm], own.folder, results_);
  refuse_overwritten(spec_, arms_, arm, reading.files);
  written_.insert(reading.written.begin(), reading.written.end());
  has_seen_all_ = has_seen_all_ && reading.unseen.empty();
  if (!ran_well) {
    add_new(reading);
    return;
  }
  if (!reading.unseen.empty())
    pending_["the inputs of " + own.name] = {Role::unseen, reading.unseen};
  if (readings_.try_emplace(arm, reading).second) {
    for (const auto& [other, ignored] : readings_) {
      if (other == arm || !journal_.label) continue;
      const auto [a, b] = std::minmax(arm, other);
      if (const auto label =
              check_runs_differ(spec_, arms_, {a, b}, {&readings_[a], &readings_[b]}))
        journal_.label(*label);
    }
    add_named_folders(arms_.files[arm], spec_, reading);
  }
  add_new(reading);
}

void InputKeeper::add_new(const Reading& reading) {
  // A named file is known by its folder's real path.
  const auto is_new = [&](const std::filesystem::path& path) {
    const std::string as_named = real_path(path.parent_path()) / path.filename();
    return !watch_.has(path) && !outputs_.contains(path) && !arms_.inputs.contains(as_named);
  };
  std::set<std::string> files;
  std::ranges::copy_if(reading.files, std::inserter(files, files.end()), is_new);
  Inputs found = fingerprints_of(files, Role::opened);
  for (const auto& [folder, listing] : reading.folders) {
    if (is_new(folder)) found[folder] = {Role::folder, listing};
  }
  for (const auto& [path, input] : found) {
    watch_.add(path, input);
    pending_[path] = input;
  }
  for (const std::string& path : reading.probed) {
    if (is_new(path) && !journal_.inputs.contains(path))
      pending_.try_emplace(path, Input{Role::probed, date_of(path)});
  }
}

// Once a result rests on a file, a change to it could split the results in two.
bool InputKeeper::take_for_output(const std::string& path, const Input& input) {
  const bool is_on_trial =
      pending_.contains(path) || (input.role == Role::argument && !journal_.has_results);
  const bool was_written = input.role == Role::folder || is_within(path, written_) ||
                           is_within(real_path(path), written_);
  if (!is_on_trial || (has_seen_all_ && !was_written)) return false;
  outputs_.insert(path);
  if (pending_.erase(path) == 0) journal_.forget(path);
  if (!was_written) {
    pending_["the changes to " + path] = {Role::unseen, "no warm-up was seen to write it"};
    journal_.say(path + " changed in the first runs, so it is taken for an output and not watched");
  }
  return true;
}

void InputKeeper::check(bool thorough) {
  const Inputs changed = watch_.take_changed(thorough);
  for (const auto& [path, input] : changed) {
    if (take_for_output(path, input)) continue;
    const std::string what = describe_input(path, input.role) + " changed during the experiment";
    std::string fix =
        "put it back and run the same command to go on, or run it as it is to start anew";
    if (has_unchecked_results_ && is_learnt(input.role)) {
      // No file has this fingerprint, so putting it back cannot resume a mixture.
      journal_.learn({{path, {input.role, "changed"}}});
      (journal_.label ? journal_.label
                      : journal_.say)(what + ", so the last runs may be of other code");
      fix = "run the same command, which starts anew";
    }
    if (input.role == Role::argument || is_learnt(input.role))
      fix += "; if the runs themselves write it, pass --writes " + base::quote(path);
    fault_.emplace(base::Exit::failed, what, fix);
  }
  if (fault_) throw base::Error(*fault_);
}

void InputKeeper::confirm() {
  check(!pending_.empty());
  has_unchecked_results_ = watch_.is_behind();
  std::erase_if(pending_, [&](const auto& entry) {
    const auto& [path, input] = entry;
    if (input.role == Role::probed) return !is_unchanged(path, input);
    return input.role == Role::unseen && journal_.inputs.contains(path);
  });
  if (!pending_.empty()) journal_.learn(std::exchange(pending_, {}));
  journal_.has_results = true;
}

void InputKeeper::finish() {
  if (has_unchecked_results_) check();
  has_unchecked_results_ = false;
}

}  // namespace assay::experiment

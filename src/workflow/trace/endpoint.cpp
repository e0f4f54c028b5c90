#include "workflow/trace/endpoint.hpp"

#include <algorithm>
#include <map>

#include <fmt/format.h>
#include <re2/re2.h>

#include "base/error.hpp"
#include "base/text.hpp"
#include "workflow/trace/key_set.hpp"

namespace assay::workflow {
namespace {

std::unique_ptr<re2::RE2> process_pattern(const std::string& regex) {
  if (regex.empty()) return nullptr;
  auto pattern = std::make_unique<re2::RE2>(regex, re2::RE2::Quiet);
  if (pattern->ok()) return pattern;
  throw base::usage_error(
      fmt::format("the pattern of processes '{}' does not compile: {}", regex, pattern->error()),
      "write it in RE2's syntax, which has no look-ahead, such as 'ALIGN:.*|MERGE'");
}

}  // namespace

struct Gate::State {
  enum class Role : std::uint8_t { measured, after, undeclared };

  Endpoint endpoint;
  std::unique_ptr<re2::RE2> allowed;
  std::unique_ptr<re2::RE2> after;
  std::map<std::string, Role, std::less<>> roles;
  KeySet keys;
  GateState seen;

  Role role_of(std::string_view process) {
    if (const auto known = roles.find(process); known != roles.end()) return known->second;
    const std::string name(process);
    const bool follows = after && re2::RE2::FullMatch(name, *after);
    const bool belongs = allowed ? re2::RE2::FullMatch(name, *allowed) : !follows;
    if (follows && belongs) seen.declared_twice.insert(name);
    if (!follows && !belongs) seen.undeclared.insert(name);
    return roles[name] = follows ? Role::after : belongs ? Role::measured : Role::undeclared;
  }

  void take_endpoint(const Task& task) {
    if (task.status != TaskStatus::completed) return;
    if (task.exit != 0 || !task.complete || task.key.empty()) {
      ++seen.unproven;
      return;
    }
    keys.add(task.key);
    seen.time = std::max(seen.time, task.complete);
  }
};

Gate::Gate(const Endpoint& endpoint) : state_(std::make_unique<State>()) {
  state_->endpoint = endpoint;
  state_->allowed = process_pattern(endpoint.allowed);
  state_->after = process_pattern(endpoint.after);
}

Gate::~Gate() = default;

bool Gate::take(const Task& task) {
  GateState& seen = state_->seen;
  const State::Role role = state_->role_of(task.process);
  if (role == State::Role::after) ++seen.after;
  if (role != State::Role::measured) return false;
  ++seen.attempts;
  if (task.status == TaskStatus::failed) ++seen.failed;
  if (task.status == TaskStatus::cached) ++seen.cached;
  if (task.process == state_->endpoint.process) state_->take_endpoint(task);
  return true;
}

const GateState& Gate::state() const {
  GateState& seen = state_->seen;
  seen.done = static_cast<std::int64_t>(state_->keys.distinct());
  seen.duplicates = static_cast<std::int64_t>(state_->keys.added()) - seen.done;
  seen.reached = seen.done > 0 && seen.done >= state_->endpoint.expected.value_or(1);
  return seen;
}

std::vector<std::string> Gate::faults() const {
  const GateState& seen = state();
  const Endpoint& endpoint = state_->endpoint;
  const auto many = [](std::int64_t count, std::string_view noun) {
    return base::counted(static_cast<std::size_t>(count), noun);
  };
  std::vector<std::string> faults;
  if (endpoint.expected ? seen.done != *endpoint.expected : seen.done == 0) {
    faults.push_back(fmt::format(
        "{} of {} succeeded{}", many(seen.done, "task"), endpoint.process,
        endpoint.expected ? fmt::format(", not the expected {}", *endpoint.expected) : ""));
  }
  if (seen.duplicates > 0) {
    faults.push_back(fmt::format(
        "{} of {} repeated the {} of another; if they are different tasks, use the key task_id",
        many(seen.duplicates, "successful row"), endpoint.process, endpoint.trace.key_column));
  }
  if (seen.unproven > 0) {
    faults.push_back(fmt::format("{} of {} lacked exit code 0, a time of completion or a {}",
                                 many(seen.unproven, "completed row"), endpoint.process,
                                 endpoint.trace.key_column));
  }
  if (seen.cached > 0) {
    faults.push_back(many(seen.cached, "task") + " came from the cache of an earlier run");
  }
  for (const std::string& name : seen.undeclared) {
    faults.push_back("the process " + name + " is undeclared");
  }
  for (const std::string& name : seen.declared_twice) {
    faults.push_back("the process " + name + " is declared both before and after the endpoint");
  }
  return faults;
}

}  // namespace assay::workflow

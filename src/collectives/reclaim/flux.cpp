#include <algorithm>
#include <optional>

#include <fmt/format.h>

#include "base/text.hpp"
#include "cluster/query.hpp"
#include "collectives/reclaim/job_fate.hpp"

namespace assay::reclaim {
namespace {

// From decimal or F58. One id that Flux cannot parse would spoil the question about all.
std::optional<std::uint64_t> flux_number(std::string_view id) {
  constexpr std::string_view digits = "123456789ABCDEFGHJKLMNPQRSTUVWXYZabcdefghijkmnopqrstuvwxyz";
  if (!id.starts_with('f') || id.size() == 1) return base::to_number<std::uint64_t>(id);
  std::uint64_t number = 0;
  for (const char letter : id.substr(1)) {
    const std::size_t digit = digits.find(letter);
    if (digit == std::string_view::npos || number > (UINT64_MAX - digit) / digits.size()) {
      return std::nullopt;
    }
    number = number * digits.size() + digit;
  }
  return number;
}

// Each instance numbers its jobs for itself, and reservations bear the outermost one's numbers.
void require_outermost_instance() {
  const base::Command command{{"flux", "getattr", "instance-level"}};
  const std::string reply = cluster::ask(command, {}).out;
  const auto level = base::to_number<int>(base::trim(reply));
  if (!level) throw cluster::unreadable(command, reply);
  if (*level == 0) return;
  throw base::Error(base::Exit::failed, "a nested Flux instance does not know the cluster's jobs",
                    "sweep from outside the allocation");
}

bool lists_what_it_knows(const base::Captured& reply) {
  const auto is_about_an_id = [](std::string_view line) { return line.ends_with(" unknown"); };
  return reply.ending.succeeded() ||
         (reply.ending.exit_code == 1 && !base::trim(reply.err).empty() &&
          std::ranges::all_of(base::split(base::trim(reply.err), '\n'), is_about_an_id));
}

std::map<std::uint64_t, std::string> flux_states(const std::set<std::string>& ids) {
  base::Command command{{"flux", "jobs", "--count=0", "--color=never", "-no", "{id.dec} {state}"}};
  const std::size_t fixed_words = command.argv.size();
  for (const std::string& id : ids) {
    if (const auto number = flux_number(id)) command.argv.push_back(std::to_string(*number));
  }
  std::map<std::uint64_t, std::string> states;
  if (command.argv.size() == fixed_words) return states;
  const std::string reply = cluster::ask(command, {.is_answer = lists_what_it_knows}).out;
  for (const std::string_view line : base::split(reply, '\n')) {
    const auto fields = base::words(line);
    if (fields.empty()) continue;
    const auto number = base::to_number<std::uint64_t>(fields[0]);
    if (!number || fields.size() != 2) throw cluster::unreadable(command, std::string(line));
    states[*number] = fields[1];
  }
  return states;
}

}  // namespace

Findings ask_flux(const std::set<std::string>& ids) {
  require_outermost_instance();
  const auto states = flux_states(ids);
  Findings findings;
  for (const std::string& id : ids) {
    const auto number = flux_number(id);
    const auto state = number ? states.find(*number) : states.end();
    findings[id] =
        state == states.end()
            ? Finding{Fate::unknown, "Flux does not know it: it is purged, or another instance's"}
            : Finding{state->second == "INACTIVE" ? Fate::gone : Fate::active,
                      fmt::format("Flux's job {} is {}", id, state->second)};
  }
  return findings;
}

}  // namespace assay::reclaim

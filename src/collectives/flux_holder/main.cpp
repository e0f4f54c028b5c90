// Started by the Flux plug-in on a job's first node, with a socket to the shell as its stdin; see
// flux_shell/protocol.hpp. Only that socket's closing ends it, so it outlasts a killed shell.

#include <sys/socket.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <iostream>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "base/command.hpp"
#include "base/json.hpp"
#include "base/signals.hpp"
#include "cluster/options.hpp"
#include "cluster/site.hpp"
#include "collectives/fabric/manager.hpp"
#include "collectives/fabric/policy.hpp"
#include "collectives/fabric/site.hpp"
#include "collectives/flux_shell/protocol.hpp"

namespace {

using namespace assay;

using flux_shell::outer_job_variable;
using flux_shell::outer_site_variable;

std::string explained(const std::exception& fault) {
  const auto* error = dynamic_cast<const base::Error*>(&fault);
  if (error == nullptr || error->fix().empty()) return fault.what();
  return std::string(error->what()) + " (fix: " + error->fix() + ")";
}

cluster::Site find_profile(const std::string& name) {
  base::Layer named;
  if (!name.empty()) named["site"] = {{name, "collectives.site"}};
  return cluster::find_site({{named}}, cluster::site_options());
}

/// Holds one Flux job's reservation. A job of a nested instance is a step of the outermost job:
/// its own id is neither unique in the cluster nor known to the scheduler that a sweep asks.
class ReservationHolder {
 public:
  /// Reads the site profile. A fault in it is kept for `reserve` to report.
  explicit ReservationHolder(flux_shell::Question question) : question_(std::move(question)) {
    for (const auto& [name, value] : question_.variables) setenv(name.c_str(), value.c_str(), 1);
    std::string name = question_.site;
    if (name.empty()) name = question_.variables["ASSAY_SITE"];
    if (question_.nested) {
      outer_job_ = base::variable(outer_job_variable);
      if (!outer_job_) return;
      name = base::variable(outer_site_variable).value_or(name);
    }
    try {
      const cluster::Site profile = find_profile(name);
      site_ = fabric::resolve_site({{profile.settings}});
      if (!profile.file.empty()) site_file_ = std::filesystem::absolute(profile.file);
    } catch (const std::exception& fault) {
      site_fault_ = explained(fault);
    }
  }

  flux_shell::Promise promise() const { return {site_.access.total_timeout.count()}; }
  flux_shell::Outcome reserve() try {
    if (!site_fault_.empty()) return {.why = site_fault_, .failed = true};
    if (question_.nested && !outer_job_) {
      return {.why = "this nested instance has no reservation (fix: start it with -o collectives)"};
    }
    if (site_.access.url.empty()) {
      return {.why =
                  "no site profile sets fabric-url (fix: name one with -o collectives.site=FILE)"};
    }
    return request();
  } catch (const std::exception& fault) {
    return {.why = explained(fault), .failed = true};
  }

  /// Also after a request that failed, since the fabric manager may have carried it out.
  flux_shell::Farewell give_back() const try {
    if (requested_ && outer_job_) fabric::end_step(site_.access, *outer_job_, question_.job);
    if (requested_ && !outer_job_) fabric::release(site_.access, question_.job);
    return {};
  } catch (const std::exception& fault) {
    return {fault.what()};
  }

 private:
  flux_shell::Outcome request() {
    fabric::Policy policy = site_.policy;
    policy.always = policy.always || outer_job_.has_value();
    const fabric::Decision decision = fabric::decide(
        policy, question_.nodes,
        question_.asked ? fabric::CollectivesMode::on : fabric::CollectivesMode::automatic);
    flux_shell::Outcome outcome{.why = decision.why};
    if (!decision.enabled) return outcome;

    requested_ = true;
    const std::string job = outer_job_.value_or(question_.job);
    const auto reservation = fabric::reserve(site_.access, job, decision.addresses);
    if (question_.starts_instance) {
      outcome.variables = {{outer_job_variable, job}, {outer_site_variable, site_file_}};
      return outcome;
    }
    const std::string step = outer_job_ ? question_.job : "0";
    for (const auto& [name, value] :
         fabric::task_variables(site_.access, decision, reservation, step)) {
      if (value) outcome.variables[name] = *value;
    }
    return outcome;
  }

  flux_shell::Question question_;
  std::optional<std::string> outer_job_;
  fabric::Site site_;
  std::string site_file_;
  std::string site_fault_;
  bool requested_ = false;
};

void tell_shell(const nlohmann::json& message) {
  const std::string line = flux_shell::line_of(message);
  send(STDIN_FILENO, line.data(), line.size(), MSG_NOSIGNAL);
}

/// Whoever waits for one of the shell's descriptors to close must not wait for us.
void close_inherited_descriptors() {
  std::vector<int> open;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd")) {
    open.push_back(std::stoi(entry.path().filename()));
  }
  for (const int fd : open) {
    if (fd > STDERR_FILENO) close(fd);
  }
}

}  // namespace

int main() try {
  close_inherited_descriptors();
  std::string line;
  std::getline(std::cin, line);
  const auto question = base::parse_json(line).get<flux_shell::Question>();
  if (const pid_t child = fork(); child != 0) _exit(child < 0 ? 1 : 0);
  // A signal for the whole job may be one that its tasks survive.
  base::watch_signals();
  base::take_signals();

  ReservationHolder holder(question);
  tell_shell(holder.promise());
  tell_shell(holder.reserve());
  std::cin.ignore(std::numeric_limits<std::streamsize>::max());
  tell_shell(holder.give_back());
} catch (const std::exception& fault) {
  std::fprintf(stderr, "assay-flux-keeper is for Assay's Flux plug-in alone: %s\n", fault.what());
  return 2;
}

#include "workflow/steps/observer.hpp"

#include <unistd.h>

#include <algorithm>

#include <fmt/format.h>

#include "base/console.hpp"
#include "base/signals.hpp"
#include "base/supervise.hpp"
#include "base/text.hpp"
#include "workflow/steps/checks.hpp"
#include "workflow/store/run.hpp"

namespace assay::workflow::steps {
namespace {

// Lines of USER|RAWUSAGE; a user has one for each partition with an association of its own.
bool usage_is_zero(const Run& run, const std::string& table) {
  bool found = false;
  for (const std::string_view line : base::split(table, '\n')) {
    const auto fields = base::split(line, '|');
    if (fields.size() < 2 || base::trim(fields[0]) != run.user.name) continue;
    if (base::to_number<double>(base::trim(fields[1])) != 0.0) return false;
    found = true;
  }
  if (found) return true;
  throw refusal(
      fmt::format("sshare does not show {} in the account {}", run.user.name, run.campaign.account),
      "check the campaign's account, or turn its fair-share reset off");
}

}  // namespace

std::string ask_slurm(const Run& run, const base::Command& command) {
  if (!run.folder.empty() && run.has(store::events_name)) {
    run.log(store::slurm_event, base::quote_all(command.argv));
  }
  base::Command plain = command;
  // Slurm's clients take filters and formats from variables, and a filter could hide jobs.
  for (const auto& [name, value] : base::own_variables()) {
    if (name.starts_with("SQUEUE_") || name.starts_with("SCANCEL_") || name == "SLURM_CLUSTERS" ||
        name == "SLURM_TIME_FORMAT") {
      plain.inherited[name] = std::nullopt;
    }
  }
  const base::Captured reply = base::capture(
      plain, {.timeout = run.campaign.timing.command_timeout, .group = base::Group::own_session});
  if (reply.ending.succeeded()) return reply.out;
  const std::string said(base::trim(reply.err.empty() ? reply.out : reply.err));
  throw refusal(fmt::format("{} {}: {}", base::quote_all(command.argv),
                            base::describe(reply.ending), base::printable(said.substr(0, 500))),
                "check that Slurm answers on this host, then run the same command again");
}

std::vector<QueuedJob> queued_jobs(const Run& run) {
  const std::string table = ask_slurm(
      run, {{"squeue", "--noheader", "--all", "--user=" + run.user.name, "--format=%i %Z"}});
  std::vector<QueuedJob> jobs;
  for (const std::string_view line : base::split(table, '\n')) {
    if (line.empty()) continue;
    const std::size_t gap = std::min(line.find(' '), line.size());
    jobs.push_back({std::string(line.substr(0, gap)), base::trim(line.substr(gap))});
  }
  return jobs;
}

std::string describe_jobs(const std::vector<QueuedJob>& jobs) {
  std::vector<std::string> ids;
  for (std::size_t at = 0; at < std::min<std::size_t>(jobs.size(), 9); ++at) {
    ids.push_back(at < 8 ? base::printable(jobs[at].id) : "...");
  }
  return fmt::format("{} ({})", base::counted(jobs.size(), "job"), base::join(ids, ", "));
}

std::string ask_sdiag(const Run& run) {
  // Slurm 25.11 cuts long names unless told not to, and earlier releases refuse to be told.
  static const bool truncates = [&] {
    const base::Captured help =
        base::capture({{"sdiag", "--help"}}, {.timeout = run.campaign.timing.command_timeout});
    return (help.out + help.err).find("--no-trunc") != std::string::npos;
  }();
  base::Command command{{"sdiag"}};
  if (truncates) command.argv.emplace_back("--no-trunc");
  return ask_slurm(run, command);
}

std::vector<std::string> passed_variables() {
  std::vector<std::string> passed;
  for (const std::string name : {"PATH", "LANG", "TZ", "SLURM_CONF", "SLURM_CONF_SERVER"}) {
    if (const auto value = base::variable(name)) passed.push_back(name + "=" + *value);
  }
  return passed;
}

base::Command in_plain_environment(std::vector<std::string> argv, const store::Account& user,
                                   const std::vector<std::string>& variables) {
  base::Command command{std::move(argv)};
  for (const auto& [name, value] : base::own_variables()) command.inherited[name] = std::nullopt;
  for (const std::string& entry : variables) {
    const std::size_t equals = entry.find('=');
    command.inherited[entry.substr(0, equals)] = entry.substr(equals + 1);
  }
  command.inherited["HOME"] = user.home;
  command.inherited["USER"] = command.inherited["LOGNAME"] = user.name;
  return command;
}

base::Command as_user(const store::Account& user, const std::vector<std::string>& argv) {
  std::vector<std::string> words{"setpriv", fmt::format("--reuid={}", user.uid),
                                 fmt::format("--regid={}", user.gid), "--init-groups", "--"};
  base::append(words, argv);
  return in_plain_environment(std::move(words), user, passed_variables());
}

// The benchmark user's fair share, which `open` and `reset-fairshare` set to zero.

std::string ask_sshare(const Run& run) {
  return ask_slurm(
      run, {{"sshare", "--noheader", "--parsable2", "--users=" + run.user.name,
             "--accounts=" + run.campaign.account, "--format=User,RawUsage,FairShare,Account"}});
}

std::string zero_usage(const Run& run) {
  std::string share = ask_sshare(run);
  std::string transcript = "# before\n" + share;
  usage_is_zero(run, share);
  const base::Command reset{{"sacctmgr", "-i", "modify", "user", "where", "name=" + run.user.name,
                             "account=" + run.campaign.account, "cluster=" + run.campaign.cluster,
                             "set", "rawusage=0"}};
  base::echo(reset);
  transcript += "# " + base::to_shell(reset) + "\n" + ask_slurm(run, reset);
  const auto end = base::Clock::now() + run.campaign.timing.fairshare_wait;
  while (!usage_is_zero(run, share = ask_sshare(run))) {
    if (base::Clock::now() > end) {
      throw refusal(fmt::format("the raw usage of {} is still not 0 after the reset: {}",
                                run.user.name, base::trim(share)),
                    "check that slurmdbd reaches slurmctld, then run the same command again");
    }
    base::pause_for(std::min(run.campaign.timing.poll, base::Seconds(2)));
  }
  return transcript + "# after\n" + share;
}

Outcome reset_fairshare(const Campaign& campaign) {
  if (geteuid() != 0) {
    throw base::usage_error("resetting fair share needs root", "run this step as root");
  }
  store::require_trusted(campaign.file, "the campaign file");
  if (const auto holder = store::lock_holder(campaign))
    throw store::lock_is_held(campaign, *holder);
  const Run no_run{.campaign = campaign, .user = store::account_named(campaign.user)};
  if (const auto jobs = queued_jobs(no_run); !jobs.empty()) {
    throw refusal(fmt::format("{} still has {}", campaign.user, describe_jobs(jobs)),
                  "wait for them or cancel them, since they would add usage again");
  }
  base::note(base::trim(zero_usage(no_run)));
  return {fmt::format("the raw usage of {} in {} is 0", campaign.user, campaign.account)};
}

}  // namespace assay::workflow::steps

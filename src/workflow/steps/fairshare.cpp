#include <unistd.h>

#include <algorithm>

#include <fmt/format.h>

#include "base/console.hpp"
#include "base/signals.hpp"
#include "base/text.hpp"
#include "workflow/steps/checks.hpp"
#include "workflow/steps/observer.hpp"
#include "workflow/store/lock.hpp"

// The benchmark user's fair share, which `open` and `reset-fairshare` set to zero.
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

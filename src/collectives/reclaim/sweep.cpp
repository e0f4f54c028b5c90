#include "collectives/reclaim/sweep.hpp"

#include <algorithm>

#include "base/console.hpp"
#include "base/signals.hpp"
#include "collectives/fabric/manager.hpp"

namespace assay::reclaim {
namespace {

// Slurm can requeue a job that has ended, and by default holds it back for two minutes then.
constexpr base::Seconds findings_last{20};
constexpr int most_failures = 3;

std::string outermost_id(const std::string& job) { return job.substr(0, job.find('.')); }

Findings ask_scheduler(const fabric::Access& access, SchedulerKind scheduler,
                       const std::vector<std::string>& jobs) try {
  std::set<std::string> ids;
  for (const std::string& job : jobs) ids.insert(outermost_id(job));
  if (scheduler == SchedulerKind::slurm) return ask_slurm(access.cluster, ids);
  if (scheduler == SchedulerKind::flux) return ask_flux(ids);
  return {};
} catch (const base::Error& error) {
  if (base::is_stop(error)) throw;
  const bool is_silent = error.fix().find("--retry-for") != std::string::npos;
  throw base::Error(
      base::Exit::failed, error.what(),
      is_silent ? "sweep again once it answers; --cluster names the scheduler" : error.fix());
}

Finding finding_about(const std::string& job, const Findings& findings, const Orders& orders) {
  Finding finding{Fate::unknown, "no scheduler was asked"};
  if (const auto ended = fabric::own_job_has_ended(job)) {
    finding = *ended ? Finding{Fate::gone, "its process on this host has ended"}
                     : Finding{Fate::active, "its process runs on this host"};
  } else if (outermost_id(job) == "own") {
    finding.why = "it is a run of another host or boot, which no scheduler knows";
  } else if (const auto found = findings.find(outermost_id(job)); found != findings.end()) {
    finding = found->second;
  }
  if (finding.fate == Fate::unknown && std::ranges::count(orders.assumed_gone, job) > 0) {
    return {Fate::gone, "--assume-gone names it"};
  }
  return finding;
}

}  // namespace

std::vector<Swept> sweep(const fabric::Access& access, const Orders& orders) {
  // The list comes first: a job that reserves after it is not in it, and the scheduler knew every
  // job that is.
  const std::vector<std::string> jobs = fabric::reserved_jobs(access);
  for (const std::string& job : orders.assumed_gone) {
    if (std::ranges::count(jobs, job) == 0) base::warn("job " + job + " holds no reservation");
  }
  auto asked_at = base::Clock::now();
  Findings findings = ask_scheduler(access, orders.scheduler, jobs);

  std::vector<Swept> swept;
  int failures = 0;
  for (const std::string& job : jobs) {
    base::throw_if_stopped();
    Swept& entry = swept.emplace_back(Swept{job, finding_about(job, findings, orders)});
    if (entry.finding.fate != Fate::gone) continue;
    entry.outcome = orders.dry_run ? Outcome::would_free : Outcome::failed;
    if (orders.dry_run || failures == most_failures) continue;
    try {
      if (const auto now = base::Clock::now(); now - asked_at > findings_last) {
        findings = ask_scheduler(access, orders.scheduler, jobs);
        asked_at = now;
        entry.finding = finding_about(job, findings, orders);
      }
      if (entry.finding.fate == Fate::gone) fabric::release(access, job);
      entry.outcome = entry.finding.fate == Fate::gone ? Outcome::freed : Outcome::kept;
      failures = 0;
    } catch (const base::Error& error) {
      if (base::is_stop(error)) throw;
      base::warn("cannot free the reservation of job " + job + ": " + error.what());
      ++failures;
    }
  }
  return swept;
}

}  // namespace assay::reclaim

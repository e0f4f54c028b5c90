#include "experiment/engine/offload.hpp"

#include <algorithm>
#include <cstdint>
#include <utility>

#include <fmt/format.h>

#include "base/console.hpp"
#include "base/signals.hpp"
#include "base/text.hpp"
#include "collectives/fabric/manager.hpp"
#include "experiment/spec/collectives.hpp"
#include "node/rank/collectives.hpp"

namespace assay::experiment {
namespace {

// With it, a reservation is neither the scheduler's own nor that of another Assay in the same job.
std::string suffix_of_start(const std::string& mark) { return ".assay" + mark.substr(0, 12); }

// By this, a sweep can tell that the holder is gone. A Flux job's id may be that of a nested
// instance, which the sweep would take for one that has ended.
std::string holder_of(const cluster::Where& where, const std::string& job) {
  const bool is_slurms = where.kind == cluster::Kind::slurm && base::to_number<std::uint64_t>(job);
  return is_slurms ? job : fabric::own_job();
}

}  // namespace

std::optional<std::string> Offload::prepare(const ArmSpec& arm, const base::Command& command,
                                            const launch::Target& target, int nodes) {
  variables_.clear();
  nodes_ = nodes;
  job_ = target.job;
  const auto decision = reservation_for(spec_, arm, nodes);
  due_ = decision || arm.collectives == fabric::CollectivesMode::on;
  end_step();
  if (!due_ || served_job_ == job_) return std::nullopt;
  variables_ = rank::collectives_of(command);
  if (!decision || !variables_.empty()) return std::nullopt;
  try {
    reserve(*decision);
  } catch (const base::Error& error) {
    if (base::is_stop(error) || error.exit() == base::Exit::usage) throw;
    due_ = false;
    return fmt::format("no hardware collectives were reserved: {} ({})", error.what(), error.fix());
  }
  return std::nullopt;
}

std::optional<std::string> Offload::confirm(const launch::Outcome& outcome) {
  const launch::CollectivesSeen& seen = outcome.collectives;
  if (!due_) return std::nullopt;
  const auto started = std::ranges::count(outcome.ranks, true, &launch::RankOutcome::started);
  if (seen.ranks < started) {
    served_job_.reset();
    return fmt::format(
        "{} of {} ranks got no hardware collectives from the scheduler{}", started - seen.ranks,
        outcome.ranks.size(),
        spec_.fabric_site.access.url.empty() ? ", and the site names no fabric-url" : "");
  }
  if (seen.reservations.size() > 1)
    return "the ranks had different reservations of hardware collectives";
  if (in_step_ && started > 0 &&
      !seen.reservations.contains(fabric::reservation_id(spec_.fabric_site.access, held_->name))) {
    base::note("the scheduler provides hardware collectives itself, so Assay reserves none");
    served_job_ = job_;
    release();
  }
  if (seen.min_nodes <= nodes_) return std::nullopt;
  return fmt::format("the ranks had no hardware collectives: {} is {}, and they ran on {}",
                     rank::collectives_min_nodes, seen.min_nodes, nodes_);
}

// Asked before every run, the fabric manager also replaces a reservation that has gone meanwhile.
void Offload::reserve(const fabric::Decision& decision) {
  const std::string name = holder_of(spec_.where, job_) + suffix_of_start(node_setting_.mark);
  if (held_ && (held_->name != name || held_->addresses != decision.addresses)) release();
  if (steps_ == 0) release_earlier_starts();
  // A call that fails or is interrupted may still have reserved.
  held_ = {name, decision.addresses};
  const fabric::Access& access = spec_.fabric_site.access;
  const fabric::Reservation reservation = fabric::reserve(access, name, decision.addresses);
  variables_ = fabric::task_variables(access, decision, reservation, std::to_string(++steps_));
  in_step_ = true;
}

void Offload::end_step() {
  if (!std::exchange(in_step_, false)) return;
  try {
    fabric::end_step(spec_.fabric_site.access, held_->name, std::to_string(steps_));
  } catch (const base::Error& error) {
    // Its trees may still count against the next run's, which so gets a new reservation.
    base::warn(error.what());
    release();
  }
}

void Offload::release() noexcept {
  in_step_ = false;
  const auto held = std::exchange(held_, std::nullopt);
  if (!held) return;
  try {
    fabric::release(spec_.fabric_site.access, held->name);
  } catch (const std::exception& fault) {
    base::warn(fmt::format("the reservation {} may still be held; see `assay fabric list`: {}",
                           held->name, fault.what()));
  }
}

// A start that was killed has released nothing.
void Offload::release_earlier_starts() {
  if (node_setting_.earlier_mark.empty()) return;
  for (const std::string& name : fabric::reserved_jobs(spec_.fabric_site.access)) {
    if (name.ends_with(suffix_of_start(node_setting_.earlier_mark)))
      fabric::release(spec_.fabric_site.access, name);
  }
}

}  // namespace assay::experiment

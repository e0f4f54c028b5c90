#include "launch/audit.hpp"

#include <algorithm>
#include <map>
#include <tuple>
#include <unordered_map>

#include <fmt/format.h>

#include "base/text.hpp"
#include "launch/audit_gpus.hpp"

namespace assay::launch {
namespace {

bool lies_within(const base::IdSet& cpus, const base::IdSet& planned) {
  base::IdSet both = planned;
  both.add(cpus);
  return both == planned;
}

bool ran_outside(const RankAudit& kind) {
  return !kind.planned_cpus.empty() && !lies_within(kind.observed_cpus, kind.planned_cpus);
}

RankAudit judge_rank(const Outcome& outcome, const RankOutcome& rank,
                     const placement::Layout& layout, const GpuVerdict& gpu) {
  if (!rank.started) return {.reason = "did not start"};
  const auto local = static_cast<std::size_t>(rank.local);
  RankAudit kind{
      .local = rank.local,
      .planned_cpus = local < layout.cpus.size() ? layout.cpus[local] : base::IdSet(),
      .observed_cpus = outcome.cpu_sets[rank.seen_cpus != 0 ? rank.seen_cpus : rank.cpus],
      .gpu = gpu.entry,
      .observed_gpus = gpu.observed,
      .finding = gpu.finding,
      .reason = gpu.reason};
  if (ran_outside(kind)) {
    kind.finding = Finding::mismatch;
    kind.reason = "left its CPUs" + (gpu.finding == Finding::mismatch ? ", " + gpu.reason : "");
  }
  if (kind.finding != Finding::verified) return kind;
  if (rank.glimpsed_outside) kind.reason = "a short-lived thread left its CPUs";
  if (rank.seen_cpus == 0) kind.reason = "ended before its CPUs were seen";
  if (kind.planned_cpus.empty()) kind.reason = "not bound to CPUs";
  if (!kind.reason.empty()) kind.finding = Finding::unverified;
  return kind;
}

class Auditor {
 public:
  explicit Auditor(const Outcome& outcome) : outcome_(outcome) {
    audit_.kind_of_rank.resize(outcome.ranks.size());
  }

  void add(const AuditedNode& node) {
    GpuVerdicts gpus;
    if (!node.layout.gpus.empty()) gpus = audit_gpus(node);
    for (Complaint& complaint : gpus.complaints) {
      if (complaints_.size() < most_complaints) complaints_.push_back(std::move(complaint));
    }
    for (std::size_t i = 0; i < node.ranks.size(); ++i) {
      const auto number = static_cast<std::size_t>(node.ranks[i]);
      const std::uint32_t gpu = gpus.of_ranks.empty() ? 0 : verdicts_.add(gpus.of_ranks[i]);
      const std::uint32_t kind = kind_of(outcome_.ranks[number], node.layout, gpu);
      audit_.kind_of_rank[number] = kind;
      if (audit_.kinds[kind].finding != Finding::mismatch) continue;
      ++mismatched_;
      complain_of_cpus(node.ranks[i], audit_.kinds[kind]);
    }
  }

  Audit finish() {
    if (mismatched_ == 0) return std::move(audit_);
    base::IdSet named;
    std::vector<std::string> texts;
    for (const Complaint& complaint : complaints_) {
      named.add(complaint.ranks);
      texts.push_back(base::printable(complaint.text));
    }
    if (named.size() < mismatched_) {
      texts.push_back("and " + base::counted(mismatched_ - named.size(), "more rank"));
    }
    audit_.mismatch = base::join(texts, "; ");
    return std::move(audit_);
  }

 private:
  static constexpr std::size_t most_complaints = 3;

  // Nearly every rank has a like on another node, so each is judged once.
  std::uint32_t kind_of(const RankOutcome& rank, const placement::Layout& layout,
                        std::uint32_t gpu) {
    const auto [known, is_new] = judged_.try_emplace(
        {rank.local, gpu, &layout, rank.cpus, rank.seen_cpus, rank.started, rank.glimpsed_outside});
    if (!is_new) return known->second;
    const auto [kind, is_first] =
        kinds_.try_emplace(judge_rank(outcome_, rank, layout, verdicts_[gpu]),
                           static_cast<std::uint32_t>(kinds_.size()));
    if (is_first) audit_.kinds.push_back(kind->first);
    return known->second = kind->second;
  }

  void complain_of_cpus(int rank, const RankAudit& kind) {
    if (complaints_.size() >= most_complaints || !ran_outside(kind)) return;
    complaints_.push_back(
        {base::IdSet({rank}), fmt::format("rank {} ran on {}, not {}", rank,
                                          base::describe_ids("CPU", kind.observed_cpus),
                                          kind.planned_cpus.to_string())});
  }

  using Evidence = std::tuple<int, std::uint32_t, const placement::Layout*, std::uint32_t,
                              std::uint32_t, bool, bool>;

  const Outcome& outcome_;
  Audit audit_;
  base::Interned<GpuVerdict> verdicts_;
  std::map<Evidence, std::uint32_t> judged_;
  std::map<RankAudit, std::uint32_t> kinds_;
  std::vector<Complaint> complaints_;
  std::size_t mismatched_ = 0;
};

}  // namespace

Audit audit(const Outcome& outcome, const placement::Plan& plan,
            const std::vector<placement::NodeShape>& nodes) {
  std::vector<std::vector<int>> ranks_of_host(outcome.hosts.size());
  std::vector<std::uint32_t> hosts;
  for (std::size_t rank = 0; rank < outcome.ranks.size(); ++rank) {
    const std::uint32_t host = outcome.ranks[rank].host;
    if (ranks_of_host[host].empty()) hosts.push_back(host);
    ranks_of_host[host].push_back(static_cast<int>(rank));
  }
  std::unordered_map<std::string_view, const placement::Layout*> layouts;
  for (const placement::Layout& layout : plan.layouts) {
    for (const std::string& host : layout.hosts) layouts[host] = &layout;
  }
  std::unordered_map<std::string_view, const placement::NodeShape*> shapes;
  for (const placement::NodeShape& node : nodes) shapes[node.host] = &node;

  // As in `assay-rank`, the commonest layout holds wherever no other does.
  const placement::Layout unbound;
  const placement::Layout& commonest = plan.layouts.empty() ? unbound : plan.layouts[0];
  const placement::NodeShape unknown;
  Auditor auditor(outcome);
  for (const std::uint32_t number : hosts) {
    const std::string& host = outcome.hosts[number];
    auditor.add({outcome, host, ranks_of_host[number],
                 *layouts.try_emplace(host, &commonest).first->second,
                 shapes.try_emplace(host, &unknown).first->second->gpus, plan.gpu_bind});
  }
  return auditor.finish();
}

std::string summary_of(const Audit& audit) {
  std::array<std::size_t, finding_names.size()> counts{};
  std::vector<std::string> reasons;
  for (const std::uint32_t kind : audit.kind_of_rank) {
    ++counts.at(static_cast<std::size_t>(audit.kinds[kind].finding));
  }
  for (const RankAudit& kind : audit.kinds) {
    const std::string reason = base::printable(kind.reason);
    if (kind.finding != Finding::unverified || std::ranges::count(reasons, reason) > 0) continue;
    if (reasons.size() < 3) reasons.push_back(reason);
  }
  const auto count = [&](Finding finding) { return counts.at(static_cast<std::size_t>(finding)); };
  std::string text = fmt::format("{} of {} verified", count(Finding::verified),
                                 base::counted(audit.kind_of_rank.size(), "rank"));
  if (!reasons.empty()) {
    text +=
        fmt::format("; {} unverified ({})", count(Finding::unverified), base::join(reasons, "; "));
  }
  return audit.mismatch ? text + "; mismatch: " + *audit.mismatch : text;
}

}  // namespace assay::launch

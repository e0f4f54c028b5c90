#include "launch/audit_gpus.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "base/text.hpp"

namespace assay::launch {
namespace {

// Nothing if the two have no kind of name in common. Both kinds must agree, since the partitions
// of one AMD GPU have one UUID.
std::optional<bool> is_same_gpu(const GpuContext& context, const placement::Gpu& gpu) {
  const bool by_uuid = !context.uuid.empty() && !gpu.uuid.empty();
  const bool by_bus = !context.bus_id.empty() && !gpu.bus_id.empty();
  if (!by_uuid && !by_bus) return std::nullopt;
  return (!by_uuid || context.uuid == gpu.uuid) && (!by_bus || context.bus_id == gpu.bus_id);
}

// Under a device cgroup a task's GPUs are numbered from 0, whichever they are.
bool counts_from_zero(const std::vector<std::string_view>& entries) {
  return std::ranges::all_of(entries, [&](std::string_view entry) {
    return base::to_number<std::size_t>(entry).value_or(entries.size()) < entries.size();
  });
}

class GpuJudge {
 public:
  explicit GpuJudge(const AuditedNode& node) : node_(node) {
    bool narrowed = false;
    for (std::size_t i = 0; i < node.ranks.size(); ++i) {
      scheduler_chose_ |= use(i).scheduler_chose;
      if (use(i).inherited.empty()) continue;
      const auto entries = base::split(use(i).inherited, ',');
      narrowed |= entries.size() < node.gpus.size();
      true_numbers_ |= !counts_from_zero(entries);
    }
    // A rank that found its planned entry in a renumbered list has got some other GPU by it.
    scheduler_chose_ |= narrowed && !true_numbers_;
    const auto& planned = node.layout.gpus;
    plan_shares_ =
        std::set<std::string_view>(planned.begin(), planned.end()).size() < planned.size();
  }

  GpuVerdicts judge() {
    for (std::size_t i = 0; i < node_.ranks.size(); ++i) result_.of_ranks.push_back(judge_alone(i));
    if (scheduler_chose_ && true_numbers_ && node_.gpu_bind == placement::GpuBind::one) {
      for (std::size_t i = 0; i < node_.ranks.size(); ++i) users_[use(i).entry].insert(i);
    }
    for (const auto& [name, users] : users_) judge_sharing(name, users);
    for (const std::size_t i : strayed_) {
      const GpuVerdict& verdict = result_.of_ranks[i];
      const base::IdSet rank({node_.ranks[i]});
      result_.complaints.push_back({rank, base::describe_ids("rank", rank) + " used GPU " +
                                              base::join(verdict.observed, ",") + " of " +
                                              node_.host + ", not " + verdict.entry});
    }
    return std::move(result_);
  }

 private:
  const RankOutcome& rank(std::size_t i) const {
    return node_.outcome.ranks[static_cast<std::size_t>(node_.ranks[i])];
  }

  const GpuUse& use(std::size_t i) const { return node_.outcome.gpu_uses[rank(i).gpu_use]; }

  std::string_view planned_entry(std::size_t i) const {
    const auto local = static_cast<std::size_t>(rank(i).local);
    return local < node_.layout.gpus.size() ? node_.layout.gpus[local] : std::string_view();
  }

  bool may_use(std::size_t i, const std::string& entry) const {
    return node_.gpu_bind == placement::GpuBind::one
               ? entry == planned_entry(i)
               : std::ranges::find(node_.layout.gpus, entry) != node_.layout.gpus.end();
  }

  // Nothing if one of the rank's planned GPUs cannot be compared with the context.
  std::optional<bool> is_planned(std::size_t i, const GpuContext& context) const {
    bool any = false;
    bool all_known = true;
    for (const placement::Gpu& gpu : node_.gpus) {
      if (!may_use(i, gpu.entry)) continue;
      const auto same = is_same_gpu(context, gpu);
      if (same.value_or(false)) return true;
      any = true;
      all_known &= same.has_value();
    }
    return any && all_known ? std::optional(false) : std::nullopt;
  }

  // Whether the driver would show this rank's neighbours on the same GPU, though they are apart.
  bool is_on_a_slice(std::size_t i) const {
    const auto holds = [&](const placement::Gpu& gpu) {
      return std::ranges::any_of(use(i).contexts, [&](const GpuContext& context) {
        return is_same_gpu(context, gpu).value_or(false);
      });
    };
    return use(i).entry.find("MIG-") != std::string::npos ||
           std::ranges::any_of(node_.gpus, [&](const placement::Gpu& gpu) {
             return gpu.is_slice && (may_use(i, gpu.entry) || holds(gpu));
           });
  }

  // Nothing if the context fits several of the node's GPUs.
  std::optional<std::string> name_of(const GpuContext& context) const {
    std::optional<std::string> name;
    for (const placement::Gpu& gpu : node_.gpus) {
      if (!is_same_gpu(context, gpu).value_or(false)) continue;
      if (name) return std::nullopt;
      name = gpu.entry;
    }
    // The bus id tells partitions apart, where the UUID may not.
    return name.value_or(context.bus_id.empty() ? context.uuid : context.bus_id);
  }

  GpuVerdict judge_alone(std::size_t i) {
    GpuVerdict verdict{.entry = use(i).entry};
    const auto doubt = [&](const std::string& reason) {
      verdict.finding = Finding::unverified;
      verdict.reason = reason;
      return verdict;
    };
    if (is_on_a_slice(i)) return doubt("the users of MIG instances cannot be told apart");
    if (!use(i).blind.empty()) return doubt(use(i).blind);
    if (use(i).contexts.empty()) return doubt("no GPU context was seen");
    for (const GpuContext& context : use(i).contexts) {
      const auto name = name_of(context);
      if (name) users_[*name].insert(i);
      if (name) verdict.observed.push_back(*name);
      const auto planned = scheduler_chose_ ? std::optional(true) : is_planned(i, context);
      if (planned == false) strayed_.insert(i);
      if (!name || !planned.has_value())
        doubt("the GPU has no UUID or bus id of its own to compare");
    }
    std::ranges::sort(verdict.observed);
    if (!strayed_.contains(i)) return verdict;
    verdict.finding = Finding::mismatch;
    verdict.reason = "used another GPU than planned";
    return verdict;
  }

  void judge_sharing(const std::string& name, const std::set<std::size_t>& users) {
    if (users.size() < 2 || name.empty()) return;
    const bool as_planned = std::ranges::all_of(
        users, [&](std::size_t i) { return planned_entry(i) == planned_entry(*users.begin()); });
    const bool others_chose = scheduler_chose_ || node_.gpu_bind == placement::GpuBind::all;
    if (as_planned || (plan_shares_ && others_chose)) return;
    base::IdSet ranks;
    for (const std::size_t i : users) {
      ranks.add(node_.ranks[i]);
      result_.of_ranks[i].finding = Finding::mismatch;
      result_.of_ranks[i].reason = "shares a GPU";
    }
    result_.complaints.push_back(
        {ranks, base::describe_ids("rank", ranks) + " share GPU " + name + " of " + node_.host});
  }

  const AuditedNode& node_;
  bool scheduler_chose_ = false;
  bool true_numbers_ = false;  ///< the inherited lists are known not to be renumbered
  bool plan_shares_ = false;
  std::map<std::string, std::set<std::size_t>> users_;
  std::set<std::size_t> strayed_;
  GpuVerdicts result_;
};

}  // namespace

GpuVerdicts audit_gpus(const AuditedNode& node) { return GpuJudge(node).judge(); }

}  // namespace assay::launch

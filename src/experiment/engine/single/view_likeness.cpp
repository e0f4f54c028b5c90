#include <algorithm>
#include <map>
#include <unordered_map>

#include "base/text.hpp"
#include "experiment/engine/single/view.hpp"

namespace assay::experiment {
namespace {

class LikenessFinder {
 public:
  explicit LikenessFinder(const SingleRun& run) : run_(run) {
    for (const placement::NodeShape& node : run.nodes) {
      shapes_[node.host] = &node;
      for (std::size_t place = 0; place < node.gpus.size(); ++place) {
        places_[node.gpus[place].entry] = place;
      }
    }
  }

  void take_plan() {
    for (const placement::Layout& layout : run_.plan.layouts) {
      std::vector<std::uint32_t> kinds;
      for (std::size_t local = 0; local < std::max(layout.cpus.size(), layout.gpus.size());
           ++local) {
        launch::RankAudit kind{.local = static_cast<int>(local)};
        if (local < layout.cpus.size()) kind.planned_cpus = kind.observed_cpus = layout.cpus[local];
        if (local < layout.gpus.size()) kind.gpu = layout.gpus[local];
        kinds.push_back(add_kind(kind));
      }
      for (const std::string& host : layout.hosts) add_node(host, kinds);
    }
  }

  void take_audit(const launch::Outcome& outcome, const launch::Audit& audit) {
    std::vector<std::uint32_t> renamed(audit.kinds.size());
    std::ranges::transform(audit.kinds, renamed.begin(),
                           [&](auto& kind) { return add_kind(kind); });
    std::vector<std::vector<std::uint32_t>> kinds_of_host(outcome.hosts.size());
    std::vector<std::uint32_t> hosts;
    result_.kind_of_rank.reserve(outcome.ranks.size());
    for (std::size_t rank = 0; rank < outcome.ranks.size(); ++rank) {
      const std::uint32_t host = outcome.ranks[rank].host;
      result_.kind_of_rank.push_back(renamed[audit.kind_of_rank[rank]]);
      if (!outcome.ranks[rank].started) continue;
      if (kinds_of_host[host].empty()) hosts.push_back(host);
      kinds_of_host[host].push_back(result_.kind_of_rank.back());
    }
    for (const std::uint32_t host : hosts) add_node(outcome.hosts[host], kinds_of_host[host]);
  }

  Likeness finish() {
    std::ranges::stable_sort(result_.classes, std::greater{}, [&](const NodeClass& nodes) {
      const bool wrong = std::ranges::any_of(nodes.kinds, [&](std::uint32_t kind) {
        return result_.kinds[kind].finding == launch::Finding::mismatch;
      });
      return std::pair(wrong, nodes.hosts.size());
    });
    return std::move(result_);
  }

 private:
  std::string labels_of(const std::string& entries) const {
    std::vector<std::string> labels;
    for (const std::string_view entry : base::split(entries, ',')) {
      const auto place = places_.find(entry);
      labels.emplace_back(entry);
      if (place != places_.end()) labels.back() = gpu_label(labels.back(), place->second);
    }
    return base::join(labels, ",");
  }

  std::uint32_t add_kind(launch::RankAudit kind) {
    kind.gpu = labels_of(kind.gpu);
    for (std::string& gpu : kind.observed_gpus) gpu = labels_of(gpu);
    std::ranges::sort(kind.observed_gpus);
    const auto [entry, is_new] =
        kinds_.try_emplace(kind, static_cast<std::uint32_t>(kinds_.size()));
    if (is_new) result_.kinds.push_back(std::move(kind));
    return entry->second;
  }

  static bool look_alike(const placement::NodeShape* one, const placement::NodeShape* other) {
    if (one == other || one == nullptr || other == nullptr) return one == other;
    return one->cores == other->cores && one->numa_domains == other->numa_domains &&
           std::ranges::equal(one->gpus, other->gpus, {}, &placement::Gpu::near_cpus,
                              &placement::Gpu::near_cpus);
  }

  void add_node(const std::string& host, const std::vector<std::uint32_t>& kinds) {
    const placement::NodeShape* shape = run_.nodes.size() == 1 ? run_.nodes.data() : nullptr;
    if (const auto found = shapes_.find(host); found != shapes_.end()) shape = found->second;
    std::vector<std::size_t>& candidates = classes_[kinds];
    auto match = std::ranges::find_if(
        candidates, [&](std::size_t i) { return look_alike(result_.classes[i].shape, shape); });
    if (match == candidates.end()) {
      match = candidates.insert(match, result_.classes.size());
      result_.classes.push_back({.kinds = kinds, .shape = shape});
    }
    result_.classes[*match].hosts.push_back(host);
  }

  const SingleRun& run_;
  Likeness result_;
  std::unordered_map<std::string_view, const placement::NodeShape*> shapes_;
  std::unordered_map<std::string_view, std::size_t> places_;
  std::map<launch::RankAudit, std::uint32_t> kinds_;
  std::map<std::vector<std::uint32_t>, std::vector<std::size_t>> classes_;
};

}  // namespace

std::string gpu_label(const std::string& entry, std::size_t place) {
  return entry.starts_with("GPU-") || entry.starts_with("MIG-") ? "#" + std::to_string(place)
                                                                : entry;
}

Likeness find_likeness(const SingleRun& run) {
  LikenessFinder finder(run);
  if (run.outcome && run.audit) {
    finder.take_audit(*run.outcome, *run.audit);
  } else {
    finder.take_plan();
  }
  return finder.finish();
}

}  // namespace assay::experiment

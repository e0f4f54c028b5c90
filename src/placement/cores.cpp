#include "placement/cores.hpp"

#include <algorithm>
#include <map>
#include <numeric>

namespace assay::placement {
namespace {

/// Indices into a node's cores.
using Cores = std::vector<std::size_t>;

bool overlap(const base::IdSet& one, const base::IdSet& other) {
  return std::ranges::any_of(one.ranges(), [&](const base::IdSet::Range& mine) {
    return std::ranges::any_of(other.ranges(), [&](const base::IdSet::Range& theirs) {
      return mine.first <= theirs.second && theirs.first <= mine.second;
    });
  });
}

Cores cores_among(const NodeShape& node, const base::IdSet& cpus) {
  Cores cores;
  for (std::size_t core = 0; core < node.cores.size(); ++core) {
    if (overlap(node.cores[core], cpus)) cores.push_back(core);
  }
  return cores;
}

/// Domains nest where a node has several kinds of memory; a core belongs to its smallest.
std::vector<Cores> cores_by_domain(const NodeShape& node) {
  std::vector<base::IdSet> domains = node.numa_domains;
  std::ranges::stable_sort(domains, {}, &base::IdSet::size);
  std::map<std::ptrdiff_t, Cores> members;
  for (std::size_t core = 0; core < node.cores.size(); ++core) {
    const auto holds = [&](const base::IdSet& cpus) { return overlap(node.cores[core], cpus); };
    members[std::ranges::find_if(domains, holds) - domains.begin()].push_back(core);
  }
  std::vector<Cores> groups;
  groups.reserve(members.size());
  for (auto& [domain, cores] : members) groups.push_back(std::move(cores));
  std::ranges::sort(groups);
  return groups;
}

base::IdSet domains_around(const NodeShape& node, const base::IdSet& cpus) {
  base::IdSet around;
  for (const base::IdSet& domain : node.numa_domains) {
    if (overlap(domain, cpus)) around.add(domain);
  }
  return around;
}

/// Hands each core out once.
class Dealer {
 public:
  Dealer(const NodeShape& node, std::size_t ranks, std::size_t each)
      : node_(node),
        domains_(cores_by_domain(node)),
        taken_(node.cores.size()),
        lacking_(ranks, each),
        cpus_(ranks) {}

  /// As many of `cores` as are free and the rank lacks.
  void give(std::size_t rank, const Cores& cores) {
    for (const std::size_t core : cores) {
      if (lacking_[rank] == 0) return;
      if (taken_[core]) continue;
      taken_[core] = true;
      --lacking_[rank];
      cpus_[rank].add(node_.cores[core]);
    }
  }

  /// All that the rank lacks, from as few domains as will do, and neighbours if there is a choice.
  void fill(std::size_t rank) {
    for (std::size_t from = 0; lacking_[rank] > 0;) {
      std::size_t best = from;
      for (std::size_t step = 1; step < domains_.size(); ++step) {
        const std::size_t domain = (from + step) % domains_.size();
        if (use_to(rank, domain) > use_to(rank, best)) best = domain;
      }
      give(rank, domains_[best]);
      from = best;
    }
  }

  const std::vector<base::IdSet>& cpus() const { return cpus_; }

 private:
  std::size_t use_to(std::size_t rank, std::size_t domain) const {
    const auto free =
        std::ranges::count_if(domains_[domain], [&](std::size_t core) { return !taken_[core]; });
    return std::min(static_cast<std::size_t>(free), lacking_[rank]);
  }

  const NodeShape& node_;
  std::vector<Cores> domains_;
  std::vector<bool> taken_;
  std::vector<std::size_t> lacking_;
  std::vector<base::IdSet> cpus_;
};

std::vector<base::IdSet> shared_cores(const NodeShape& node, std::size_t ranks, std::size_t each) {
  std::vector<base::IdSet> sets(ranks);
  std::size_t next = 0;
  for (base::IdSet& cpus : sets) {
    for (std::size_t i = 0; i < std::min(each, node.cores.size()); ++i) {
      cpus.add(node.cores[next++ % node.cores.size()]);
    }
  }
  return sets;
}

}  // namespace

std::vector<base::IdSet> deal_cores(const NodeShape& node, const std::vector<base::IdSet>& near,
                                    std::size_t each) {
  if (near.size() * each > node.cores.size()) return shared_cores(node, near.size(), each);
  std::vector<Cores> near_cores;
  near_cores.reserve(near.size());
  for (const base::IdSet& cpus : near) near_cores.push_back(cores_among(node, cpus));
  // The ranks with the least choice go first, and all get near cores before any gets a far one.
  std::vector<std::size_t> ranks(near.size());
  std::iota(ranks.begin(), ranks.end(), 0);
  std::ranges::stable_sort(ranks, {}, [&](std::size_t rank) { return near_cores[rank].size(); });
  Dealer dealer(node, near.size(), each);
  for (const std::size_t rank : ranks) dealer.give(rank, near_cores[rank]);
  for (const std::size_t rank : ranks) {
    dealer.give(rank, cores_among(node, domains_around(node, near[rank])));
  }
  for (std::size_t rank = 0; rank < near.size(); ++rank) dealer.fill(rank);
  return dealer.cpus();
}

}  // namespace assay::placement

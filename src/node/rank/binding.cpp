#include "node/rank/binding.hpp"

#include <algorithm>

#include "base/affinity.hpp"
#include "base/text.hpp"

namespace assay::rank {
namespace {

template <typename Share>
const Share& share_of(const std::vector<Share>& shares, Identity identity,
                      const std::string& host) {
  const auto local = static_cast<std::size_t>(identity.local);
  if (local < shares.size()) return shares[local];
  throw base::Error(base::Exit::too_many_ranks,
                    host + " got more ranks than the " + std::to_string(shares.size()) + " planned",
                    "remove any --launcher-arg that changes where ranks go");
}

// In the order of the local ranks, so that a program which takes device number `local` gets the
// GPU that is near its cores.
std::vector<std::string> each_once(const std::vector<std::string>& entries) {
  std::vector<std::string> distinct;
  for (const std::string& entry : entries) {
    if (std::ranges::count(distinct, entry) == 0) distinct.push_back(entry);
  }
  return distinct;
}

}  // namespace

void bind_cpus(const Instructions& instructions, Identity identity) {
  if (instructions.cpus.empty()) return;
  const std::string host = base::host_name();
  const auto cpus = cpus_on(instructions, host);
  base::set_affinity(share_of(cpus, identity, host));
}

GpuChoice choose_gpu(const Instructions& instructions, Identity identity, const std::string& host,
                     const base::Variables& environment) {
  if (instructions.gpus.empty()) return {};
  const NodeGpus planned = gpus_on(instructions, host);
  std::vector<std::string> entries{share_of(planned.entries, identity, host)};
  if (instructions.all_gpus) entries = each_once(planned.entries);
  Fields fields;
  if (const auto inherited = placement::visible_entries(planned.vendor, environment)) {
    if (inherited->empty()) {
      throw base::Error(base::Exit::no_gpu,
                        "rank " + std::to_string(identity.rank) + " on " + host +
                            " inherited a list of visible GPUs that holds none",
                        "ask the scheduler for GPUs, and check CUDA_VISIBLE_DEVICES and its like");
    }
    fields["gpu_inherited"] = base::join(*inherited, ",");
    const auto is_hidden = [&](const std::string& entry) {
      return std::ranges::count(*inherited, entry) == 0;
    };
    if (std::erase_if(entries, is_hidden) > 0) fields["gpu_chosen_by"] = "scheduler";
    if (entries.empty())
      entries = instructions.all_gpus ? *inherited : std::vector{inherited->front()};
  }
  fields["gpu"] = base::join(entries, ",");
  return {placement::make_visible(planned.vendor, entries, environment), fields};
}

}  // namespace assay::rank

#include "cluster/site_limits.hpp"

#include <array>
#include <cstdint>

#include <fmt/format.h>

namespace assay::cluster {
namespace {

enum class Support : std::uint8_t { verified, unverified, blocked };
constexpr std::array<std::string_view, 3> support_names{"verified", "unverified", "blocked"};

struct SiteLimit {
  std::string key;
  const char* what;
  bool is_needed;
  const char* fix;
};

}  // namespace

base::OptionGroup site_limit_options() {
  using base::Arity;
  return {"Limits",
          {{"multi-node", Arity::one},
           {"multi-node-reason", Arity::one},
           {"gpu-aware-mpi", Arity::one},
           {"gpu-aware-mpi-reason", Arity::one}}};
}

std::vector<std::string> check_site_limits(const base::Settings& settings, int nodes,
                                           bool gpu_aware_mpi, bool dry_run) {
  std::vector<std::string> labels;
  for (const SiteLimit& limit :
       {SiteLimit{"multi-node", "running on several nodes", nodes > 1, "keep to one node"},
        SiteLimit{"gpu-aware-mpi", "GPU-aware MPI", gpu_aware_mpi,
                  "have the program stage its messages on the host"}}) {
    const auto value = settings.find(limit.key);
    const auto support = value ? value->choice<Support>(support_names) : Support::verified;
    if (support == Support::verified) continue;
    const std::string reason = settings.text(limit.key + "-reason");
    if (reason.empty()) throw value->wrong("has no reason", "add a key " + limit.key + "-reason");
    if (!limit.is_needed) continue;
    const std::string text =
        fmt::format("{} is {} at this site: {}", limit.what, value->text, reason);
    if (support == Support::blocked && !dry_run) {
      throw base::Error(base::Exit::failed, text,
                        fmt::format("{}, or change the profile ({})", limit.fix, value->origin));
    }
    labels.push_back(text);
  }
  return labels;
}

}  // namespace assay::cluster

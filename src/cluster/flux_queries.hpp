#pragma once

#include <functional>

#include "cluster/flux_replies.hpp"
#include "cluster/query.hpp"

// Questions about a Flux instance's jobs and nodes.
namespace assay::cluster::flux {

struct Instance {
  std::string uri;                 ///< empty for the one that Assay runs in
  std::vector<std::string> names;  ///< by its own broker ranks
};

/// Flux exits with 1 both for a job that it does not know and when it cannot be reached.
bool is_about_no_job(const base::Captured& reply);
bool answers_about_a_job(const base::Captured& reply);

/// Flux gives an ssh:// address even for a broker on this very host.
std::string nearest_uri(const std::string& uri);

base::Command active_jobs(const std::string& uri);
/// The ids in the reply to `active_jobs` whose names are wanted.
std::vector<std::string> named(const base::Command& list, const std::string& reply,
                               const std::function<bool(std::string_view)>& wanted);

base::Command up_nodes(const std::string& uri);
/// The names in the reply to `up_nodes`.
std::vector<std::string> names_in(const Instance& instance, const base::Command& list,
                                  const std::string& reply);
/// Nothing, with the reason in `trouble`, unless the child instance takes jobs.
std::optional<std::vector<std::string>> in_service(const Instance& instance, std::string& trouble);

}  // namespace assay::cluster::flux

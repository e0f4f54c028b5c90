#pragma once

#include "base/settings_file.hpp"
#include "cluster/options.hpp"
#include "collectives/fabric/site.hpp"
#include "support/fabric.hpp"

namespace assay::test {

/// How the client reaches `manager`, read from the profile that the stand-in wrote.
inline fabric::Access access_to(const FabricManager& manager) {
  const std::vector<base::OptionGroup> keys{cluster::fabric_options()};
  const base::Layer profile =
      base::read_settings_file(manager.folder() / "site.toml", {"assay.site/1", keys}).settings;
  return fabric::resolve_site({{profile, {{"fabric-system-nodes", {{"8", "the test"}}}}}}).access;
}

/// "JOB OUTCOME" for each reservation in the JSON of a sweep.
inline Words sweep_outcomes(const Reply& reply) {
  const Json sweep = reply.json();
  if (!sweep.contains("reservations")) throw std::runtime_error("no sweep was made: " + reply.err);
  Words outcomes;
  for (const Json& entry : sweep["reservations"]) {
    outcomes.push_back(entry["job"].get<std::string>() + " " + entry["outcome"].get<std::string>());
  }
  return outcomes;
}

}  // namespace assay::test

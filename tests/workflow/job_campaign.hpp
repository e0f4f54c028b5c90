#pragma once

#include <string>

#include "workflow/campaign/campaign.hpp"

namespace assay::test {

/// `pipeline` is further lines of that table, and `backends` whole tables.
inline workflow::Campaign job_campaign(const std::string& manager, const std::string& backends,
                                       const std::string& pipeline = "") {
  return workflow::parse_campaign(R"(name = "c"
cluster = "lab"
user = "bench"
account = "lab"
monitor-root = "monitor"
pipeline-root = "runs"
lock-root = "locks"
partition = "main"
[endpoint]
process = "WORK"
expected = 1
[pipeline]
source = "main.nf"
manager = ")" + manager + "\"\n" + pipeline +
                                      "\n" + backends,
                                  "/srv/c.toml");
}

}  // namespace assay::test

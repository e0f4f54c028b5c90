#include "cluster/scheduler.hpp"

#include <algorithm>

#include "base/hash.hpp"
#include "base/text.hpp"

namespace assay::cluster {

JobShape job_shape(const std::vector<AlikeNodes>& parts, std::string_view identity) {
  JobShape shape{.fingerprint = base::sha256(identity)};
  for (const AlikeNodes& part : parts) {
    const auto like = std::ranges::find_if(shape.groups, [&](const AlikeNodes& group) {
      return group.slots == part.slots && group.cpus == part.cpus && group.gpus == part.gpus;
    });
    if (like == shape.groups.end()) {
      shape.groups.push_back(part);
    } else {
      base::append(like->nodes, part.nodes);
    }
  }
  return shape;
}

}  // namespace assay::cluster

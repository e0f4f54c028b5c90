#pragma once

#include <memory>

#include "cluster/where.hpp"

namespace assay::cluster {

/// A host list as a cluster with one standing job, `this_job`.
std::unique_ptr<Scheduler> make_ssh(const Where& where);

}  // namespace assay::cluster

#pragma once

#include <memory>

#include "cluster/where.hpp"

namespace assay::cluster {

/// A cluster behind the executable `where.adapter`, which answers the verbs of docs/porting.md.
std::unique_ptr<Scheduler> make_exec(const Where& where);

}  // namespace assay::cluster

#pragma once

#include <memory>

#include "cluster/where.hpp"

namespace assay::cluster {

std::unique_ptr<Scheduler> make_slurm(const Where& where);

}  // namespace assay::cluster

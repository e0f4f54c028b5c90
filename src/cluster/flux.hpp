#pragma once

#include <memory>

#include "cluster/where.hpp"

namespace assay::cluster {

/// A job is a child of the instance that `flux` reaches, or that instance itself (`this_job`).
std::unique_ptr<Scheduler> make_flux(const Where& where);

}  // namespace assay::cluster

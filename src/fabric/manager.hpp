#pragma once

#include <string>
#include <vector>

#include "base/command.hpp"
#include "fabric/policy.hpp"
#include "fabric/site.hpp"

// Calls to the fabric manager. Each runs the helper `assay-fabric`, which alone loads libcurl, and
// ends within the site's patience. A failure is an Error, whose text never holds a secret.
namespace assay::fabric {

struct Reservation {
  std::string id;     ///< <cluster>-<job>
  std::string token;  ///< a secret
};

std::string reservation_id(const Access& access, const std::string& job);

/// Reuses the job's reservation if it has one.
Reservation reserve(const Access& access, const std::string& job, int addresses);
/// These two work after a stop signal too, and find nothing wrong if the reservation is gone.
void end_step(const Access& access, const std::string& job, const std::string& step);
void release(const Access& access, const std::string& job);
/// The jobs of this cluster that hold a reservation.
std::vector<std::string> reserved_jobs(const Access& access);

/// What libfabric reads in each task. One of them is the token.
base::Variables task_variables(const Access& access, const Decision& decision,
                               const Reservation& reservation, const std::string& step);

}  // namespace assay::fabric

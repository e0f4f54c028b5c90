#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/command.hpp"
#include "collectives/fabric/policy.hpp"
#include "collectives/fabric/site.hpp"

// Calls to the fabric manager. Each runs the helper `assay-fabric`, which alone loads libcurl, and
// ends within the site's time limit. A failure is an Error, whose text never holds a secret.
namespace assay::fabric {

struct Reservation {
  std::string id;       ///< <cluster>-<job>
  std::string token;    ///< a secret
  bool reused = false;  ///< the job had it before this call
};

/// A job's name has letters, digits, `.` and `_`. It has no `-`, or cluster `a` could not tell its
/// reservations from those of `a-b`. A sweep can prove the end of a job with one of these names:
///   1234        a Slurm job, or a job of the outermost Flux instance (decimal, or F58)
///   1234.MORE   what cannot outlive that job, such as a job of a nested Flux instance
///   own_job()   a run that no scheduler knows
std::string reservation_id(const Access& access, const std::string& job);

/// A usage error unless the site names a fabric manager: there is no default one.
void require_manager(const Access& access);
/// Reads the credential files and sends nothing.
void check_credentials(const Access& access);

/// Reuses the job's reservation if it has one. One may exist even after a failure.
Reservation reserve(const Access& access, const std::string& job, int addresses);
/// These two work after a stop signal too, and find nothing wrong if the reservation is gone.
void end_step(const Access& access, const std::string& job, const std::string& step);
void release(const Access& access, const std::string& job);
/// The jobs of this cluster that hold a reservation.
std::vector<std::string> reserved_jobs(const Access& access);

/// What libfabric reads in each task. One of them is the token.
base::Variables task_variables(const Access& access, const Decision& decision,
                               const Reservation& reservation, const std::string& step);

/// The name of a job that is this process and that no scheduler knows: own.PLACE.PID.START. It
/// may be followed by `.MORE`.
std::string own_job();

/// Whether that process has ended. Absent for any other name, and for a process that cannot be
/// seen from here: one of another host, boot or container.
std::optional<bool> own_job_has_ended(std::string_view job);

}  // namespace assay::fabric

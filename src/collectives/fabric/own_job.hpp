#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace assay::fabric {

/// The name of a job that is this process and that no scheduler knows: own.PLACE.PID.START. It
/// may be followed by `.MORE`.
std::string own_job();

/// Whether that process has ended. Absent for any other name, and for a process that cannot be
/// seen from here: one of another host, boot or container.
std::optional<bool> own_job_has_ended(std::string_view job);

}  // namespace assay::fabric

#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/command.hpp"
#include "workflow/job/job.hpp"
#include "workflow/job/tuning.hpp"

namespace assay::workflow {

/// The scheduler that a back end runs for itself: HyperQueue's server or a Flux instance.
class Service {
 public:
  virtual ~Service() = default;

  /// Returns, once it takes tasks, the variables by which a manager finds it.
  virtual base::Variables start() = 0;
  virtual bool has_ended() const = 0;
  /// Also after a failed start or a stop signal. Returns what went wrong, or nothing.
  virtual std::string stop() = 0;
};

/// Null for a back end that needs none. Its commands are `shell` with another argv.
std::unique_ptr<Service> service_of(const JobSetting& setting, const base::Command& shell);

/// The command that gives the service its resources; empty if there is none.
std::vector<std::string> service_request(Backend backend, const Tuning& tuning);

}  // namespace assay::workflow

#pragma once

#include <optional>
#include <string>

#include "collectives/fabric/site.hpp"
#include "collectives/flux_shell/protocol.hpp"

namespace assay::flux_holder {

/// Holds one Flux job's reservation. A job of a nested instance is a step of the outermost job:
/// its own id is neither unique in the cluster nor known to the scheduler that a sweep asks.
class ReservationHolder {
 public:
  /// Reads the site profile. A fault in it is kept for `reserve` to report.
  explicit ReservationHolder(flux_shell::Question question);

  flux_shell::Promise promise() const { return {site_.access.total_timeout.count()}; }
  flux_shell::Outcome reserve();
  /// Also after a request that failed, since the fabric manager may have carried it out.
  flux_shell::Farewell give_back() const;

 private:
  flux_shell::Outcome request();

  flux_shell::Question question_;
  std::optional<std::string> outer_job_;
  fabric::Site site_;
  std::string site_file_;
  std::string site_fault_;
  bool requested_ = false;
};

}  // namespace assay::flux_holder

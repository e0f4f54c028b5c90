#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "workflow/trace/trace.hpp"

namespace assay::workflow {

/// Where a run ends, and which processes belong to it. The patterns match whole names.
struct Endpoint {
  std::string process;
  std::optional<std::int64_t> expected;  ///< absent only in records that did not keep it
  std::string allowed;                   ///< empty for every process that is not `after`
  std::string after;                     ///< those that follow the endpoint; empty for none
  TraceOptions trace;
};

struct GateState {
  bool reached = false;
  std::int64_t done = 0;        ///< distinct endpoint tasks that succeeded
  std::int64_t duplicates = 0;  ///< further successes of those
  std::int64_t attempts = 0;    ///< rows of allowed processes
  std::int64_t failed = 0;
  std::int64_t after = 0;  ///< rows of post-endpoint processes
  std::int64_t cached = 0;
  std::int64_t unproven = 0;  ///< completed endpoint rows without exit 0, a time or a key
  std::set<std::string> undeclared;
  std::set<std::string> declared_twice;  ///< both patterns match these; they count as `after`
  std::optional<double> time;            ///< the latest completion of an endpoint task
};

/// The one rule for the endpoint, whether a trace is live or final.
class Gate {
 public:
  /// A pattern that does not compile is a usage error.
  explicit Gate(const Endpoint& endpoint);
  Gate(const Gate&) = delete;
  Gate& operator=(const Gate&) = delete;
  ~Gate();

  /// Returns whether the task is part of the measured workload.
  bool take(const Task& task);
  /// Good until the next task is taken.
  const GateState& state() const;
  /// Why the rows so far, taken as a whole trace, make no valid run. Empty if they do.
  std::vector<std::string> faults() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace assay::workflow

#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/units.hpp"
#include "experiment/design.hpp"
#include "readers/summary.hpp"

namespace assay::debug {
struct MergedStacks;
}

// What happened in an experiment, as its journal tells it or as a table gives it.
namespace assay::experiment {

struct Scale {
  int nodes = 1;
  int ranks = 1;

  auto operator<=>(const Scale&) const = default;
};

struct Failure {
  std::string cause;       ///< "rank 1 exited with status 3"
  std::string last_lines;  ///< the end of the program's output, printable; may be empty
  std::string log;         ///< where all of the output is: "1n-2r/b.log:120"; may be empty
  std::shared_ptr<const debug::MergedStacks> stacks;  ///< only after a time-out
};

/// How a run ended, and where its output lies in its arm's log.
struct Trace {
  std::uint64_t begin = 0;  ///< bytes; with the launcher's output only after a failure
  std::uint64_t end = 0;
  std::int64_t ended = 0;  ///< seconds since 1970
  int status = 0;          ///< as a shell would give it; 124 after a time-out
};

/// Which values that are no finite numbers stood in some output.
struct NonFinite {
  bool nan = false;
  bool infinity = false;

  bool operator==(const NonFinite&) const = default;
  NonFinite& operator|=(const NonFinite& other) {
    nan = nan || other.nan;
    infinity = infinity || other.infinity;
    return *this;
  }
};

struct Run {
  std::size_t arm = 0;
  std::optional<Failure> failure;
  std::vector<readers::Summary> metrics;  ///< one for each of the design's; none after a failure
  base::Seconds elapsed{};                ///< the whole launch; zero for imported values
  std::optional<Trace> trace;
  NonFinite non_finite;  ///< not looked for under `--same`
};

/// One run of each arm that was still active, in the order in which they ran.
struct Pair {
  std::uint64_t attempt = 0;  ///< the number that seeded its coin; a table's row
  std::vector<Run> runs;
};

/// A pair that an outside cause broke. It counts for and against nobody.
struct VoidPair {
  std::uint64_t attempt = 0;
  std::string cause;
};

/// Why work on a scale ended before its stop rule was met.
enum class Halt : std::uint8_t {
  failures,      ///< too many failures or void pairs in a row: there is no verdict
  error,         ///< bad input or a broken machine
  interrupted,   ///< a signal
  time,          ///< the allocation ran out
  budget,        ///< the node-hours ran out
  disagreement,  ///< the arms' answers differ: there is no verdict, and no going on
};

/// Something that a reader of the result should know of: a wait, a swapped node, a warning.
struct Event {
  std::string time;
  std::string text;
};

/// One metric's imported runs, which were not made in pairs.
struct Unpaired {
  std::string unit;
  /// For each arm its runs, of any number, none included. A failed run has no value.
  std::vector<std::vector<std::optional<double>>> arms;
};

struct ScaleHistory {
  std::optional<Scale> scale;  ///< absent for imported values
  bool mpi = false;            ///< the ranks started through an MPI launcher
  std::vector<Pair> pairs;
  std::vector<Unpaired> unpaired;  ///< one for each metric, in place of `pairs`, unless paired
  std::vector<VoidPair> voids;
  std::vector<Run> failed_warmups;
  std::vector<Event> events;
  std::vector<std::string> caveats;  ///< what every result at this scale is labelled with
  std::optional<Halt> halt;          ///< cleared when work on the scale goes on
  std::string halt_cause;
  std::vector<std::string> answer;  ///< under `--same`, what the baseline first printed
};

/// What an arm has that some other arm has not.
struct ArmSetting {
  std::map<std::string, std::string> variables;
  std::string setup;
};

struct History {
  Design design;
  StopRule rule;                      ///< the latest
  std::vector<std::string> commands;  ///< one for each arm; none for imported values
  std::vector<ScaleHistory> scales;   ///< every planned scale, begun or not
  std::string reproduce;              ///< a shell command that repeats the experiment
  /// Label and text, in the order to show them: host, CPU, governor, MPI, hashes, seed, version.
  std::vector<std::pair<std::string, std::string>> context;
  std::vector<ArmSetting> settings;  ///< one for each arm, or none
};

}  // namespace assay::experiment

#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/units.hpp"

// The processors' own energy counters, through Linux's powercap files.
namespace assay::workflow {

inline constexpr std::string_view energy_file_head =
    "# assay.energy/1\ntime,node,zone,domain,microjoules,range\n";

/// Appends this node's counters to a new file at its start, at each interval and at its end. Where
/// none can be read it writes no file. It never fails the work that it measures.
class EnergySampler {
 public:
  explicit EnergySampler(const std::filesystem::path& file,
                         const std::filesystem::path& powercap = "/sys/class/powercap",
                         base::Seconds interval = base::Seconds(10));
  EnergySampler(const EnergySampler&) = delete;
  EnergySampler& operator=(const EnergySampler&) = delete;
  ~EnergySampler();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

struct Energy {
  double joules = 0;
  double seconds = 0;  ///< from the first sample to the last
  std::vector<std::string> nodes;
  std::vector<std::string> domains;  ///< those that were summed, such as package-0 and dram
};

/// Sums the zones that do not contain one another. Samples that cannot give a true sum are an
/// error.
Energy parse_energy(std::string_view text, const std::string& name);

}  // namespace assay::workflow

#pragma once

#include <sys/types.h>

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace assay::node {

/// That a process uses a GPU, in a driver's words.
struct Context {
  pid_t pid = 0;                     ///< as the driver numbers it, which a container may not
  std::string gpu;                   ///< "UUID BUS_ID"
  std::optional<std::string> doubt;  ///< why this does not tell where the process computes
};

/// All that the drivers tell at one moment.
struct GpuUsage {
  std::vector<Context> contexts;
  std::vector<std::string> gaps;  ///< why there may be more
};

/// Decides which contexts are those of one process and its descendants.
class ContextFinder {
 public:
  ContextFinder(pid_t root, std::filesystem::path proc);

  /// The lines that have not been given before: "gpu UUID BUS_ID" and "blind REASON".
  std::vector<std::string> findings(const GpuUsage& usage);
  /// At the end: what may explain that no GPU was found.
  std::vector<std::string> last_findings();

 private:
  enum class Owner : std::uint8_t { ours, stranger, mps_server, unknown };
  Owner owner_of(pid_t pid);
  bool has_driver_open(pid_t pid) const;
  void tell(const std::string& line, std::vector<std::string>& lines);

  pid_t root_;
  std::filesystem::path proc_;
  bool in_container_;
  std::set<pid_t> once_alive_;
  std::set<std::string> told_;
  std::set<std::string> excuses_;
  bool found_gpu_ = false;
};

/// Prints the findings, a line at a time, until `root` is gone or SIGTERM comes.
void watch_gpus(pid_t root, const std::function<void(const std::string&)>& print);

}  // namespace assay::node

#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace assay::node {

struct HealthLimits {
  /// The mean number of strangers' threads that may be runnable or in D state: what the load
  /// average measures, but over the short window, so that it has no memory of our last run.
  std::optional<double> load_max;
  /// The runs use GPUs, so NVML is asked about their users too. Starting it can take seconds.
  bool gpus = false;
};

enum class ProblemKind : std::uint8_t { stuck, cpu, load, gpu };

struct Problem {
  ProblemKind kind = ProblemKind::cpu;
  std::string text;  ///< "process 4412 (python) is stuck in D state"
};

/// Watches this node for about a tenth of a second, and longer only to confirm a problem.
std::vector<Problem> check_health(const HealthLimits& limits);

/// The same judgement without waiting: each look covers the time since the last one.
class HealthWatch {
 public:
  explicit HealthWatch(const HealthLimits& limits);
  HealthWatch(const HealthWatch&) = delete;
  HealthWatch& operator=(const HealthWatch&) = delete;
  ~HealthWatch();

  /// Nothing, at no cost, if the last look was so recent that looking would take more than about
  /// 1% of the time, or that the clock's ticks could not tell.
  std::optional<std::vector<Problem>> look();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace assay::node

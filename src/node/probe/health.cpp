#include "node/probe/health.hpp"

#include <algorithm>
#include <ctime>
#include <thread>

#include "node/probe/snapshot.hpp"

namespace assay::node {
namespace {

constexpr base::Seconds first_window{0.1};
constexpr base::Seconds confirming_window{1};
/// A watch cannot confirm, so its one window must be long enough to dilute a blip.
constexpr base::Seconds shortest_watch_window{0.5};

base::Seconds own_cpu_time() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

}  // namespace

std::vector<Problem> judge_and_confirm(const std::function<Snapshot(const Snapshot*)>& look,
                                       const std::function<void(base::Seconds)>& wait,
                                       const HealthLimits& limits) {
  // Only the load is a mean of samples; the rest is told by counters at the window's ends.
  const int steps = limits.load_max ? 4 : 1;
  std::vector<Snapshot> window;
  window.push_back(look(nullptr));
  const auto watch_for = [&](base::Seconds length) {
    window.erase(window.begin(), window.end() - 1);
    for (int step = 0; step < steps; ++step) {
      wait(length / steps);
      window.push_back(look(&window.front()));
    }
    return judge(window, limits);
  };
  if (watch_for(first_window).empty()) return {};
  return watch_for(confirming_window);
}

std::vector<Problem> check_health(const HealthLimits& limits) {
  const Viewpoint from = own_viewpoint(Observer::probe, limits);
  return judge_and_confirm([&](const Snapshot* earlier) { return take_snapshot(from, earlier); },
                           [](base::Seconds time) { std::this_thread::sleep_for(time); }, limits);
}

struct HealthWatch::State {
  HealthLimits limits;
  Viewpoint from;
  std::vector<Snapshot> window;
  base::Seconds next_look{};

  void sample() {
    const base::Seconds start = own_cpu_time();
    if (window.size() > 1) window.erase(window.begin());
    window.push_back(take_snapshot(from, window.empty() ? nullptr : &window.front()));
    const base::Seconds cost = own_cpu_time() - start;
    next_look = window.back().time + std::max(shortest_watch_window, 100 * cost);
  }
};

HealthWatch::HealthWatch(const HealthLimits& limits) : state_(std::make_unique<State>()) {
  state_->limits = limits;
  state_->from = own_viewpoint(Observer::driver, limits);
  state_->sample();
}

HealthWatch::~HealthWatch() = default;

std::optional<std::vector<Problem>> HealthWatch::look() {
  if (base::Clock::now().time_since_epoch() < state_->next_look) return std::nullopt;
  state_->sample();
  return judge(state_->window, state_->limits);
}

}  // namespace assay::node

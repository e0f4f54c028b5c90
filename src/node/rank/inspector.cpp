#include "node/rank/inspector.hpp"

#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <ctime>

#include "base/affinity.hpp"
#include "base/spawn.hpp"
#include "base/text.hpp"
#include "node/rank/program.hpp"

namespace assay::rank {
namespace {

std::map<pid_t, base::IdSet> masks_of_threads(const std::vector<pid_t>& processes) {
  std::map<pid_t, base::IdSet> masks;
  for (const pid_t pid : processes) {
    std::error_code ignored;
    const std::string tasks = "/proc/" + std::to_string(pid) + "/task";
    for (std::filesystem::directory_iterator task(tasks, ignored), end; task != end;
         task.increment(ignored)) {
      const pid_t thread = base::to_number<pid_t>(task->path().filename().string()).value_or(pid);
      if (base::IdSet mask = base::affinity(thread); !mask.empty()) masks[thread] = std::move(mask);
    }
  }
  return masks;
}

MaskHistory::Activity activity_of_thread(pid_t thread) {
  const std::string id = std::to_string(thread);
  const auto info =
      base::parse_process_stat(base::read_if_present("/proc/" + id + "/task/" + id + "/stat"));
  if (!info) return {.asleep = false};
  return {info->state == 'S', base::Seconds(static_cast<double>(info->cpu_ticks) /
                                            static_cast<double>(sysconf(_SC_CLK_TCK)))};
}

base::Seconds own_cpu_time() {
  return base::Seconds(static_cast<double>(std::clock()) / CLOCKS_PER_SEC);
}

}  // namespace

GpuWatcher::GpuWatcher(FindingSink record) : record_(std::move(record)) {
  try {
    base::Pipe pipe = base::make_pipe();
    const base::Command command{{base::own_program().parent_path() / "assay-node",
                                 "--watch-gpus=" + std::to_string(getpid())}};
    pid_ = base::spawn(command, {-1, pipe.write.get(), -1}, base::Group::ours).pid;
    output_ = std::move(pipe.read);
  } catch (const base::Error& error) {
    record_({{"blind", error.what()}});
  }
}

GpuWatcher::~GpuWatcher() {
  if (pid_ > 0) kill(pid_, SIGKILL);
}

bool GpuWatcher::take_lines() {
  std::array<char, 4096> piece{};
  const ssize_t count = read(output_.get(), piece.data(), piece.size());
  if (count <= 0) return false;
  unread_.append(piece.data(), static_cast<std::size_t>(count));
  for (std::size_t end = 0; (end = unread_.find('\n')) != std::string::npos;) {
    take_line(std::string_view(unread_).substr(0, end));
    unread_.erase(0, end + 1);
  }
  return true;
}

void GpuWatcher::take_line(std::string_view line) {
  const auto words = base::words(line);
  if (line.starts_with("blind "))
    record_({{"blind", std::string(line.substr(line.find(' ') + 1))}});
  if (words.size() != 3 || words[0] != "gpu") return;
  Fields context;
  if (words[1] != "-") context["gpu_uuid"] = words[1];
  if (words[2] != "-") context["gpu_bus_id"] = words[2];
  record_(context);
}

void GpuWatcher::finish() {
  // A call into a hung driver never returns, and the rank's end record must not wait for it.
  constexpr int patience_ms = 3000;
  if (pid_ <= 0) return;
  kill(pid_, SIGTERM);
  pollfd waiting{output_.get(), POLLIN, 0};
  do {
    if (poll(&waiting, 1, patience_ms) <= 0) return;
  } while (take_lines());
  int status = 0;
  waitpid(std::exchange(pid_, 0), &status, 0);
  const bool crashed =
      WIFSIGNALED(status) && (WTERMSIG(status) == SIGSEGV || WTERMSIG(status) == SIGABRT);
  if (crashed || (WIFEXITED(status) && WEXITSTATUS(status) != 0)) {
    record_({{"blind", "assay-node failed to watch the GPUs"}});
  }
}

Inspector::Inspector(const FindingSink& record, bool seeks_mpi, bool watches_gpus)
    : record_(record), seeks_mpi_(seeks_mpi) {
  if (watches_gpus) gpus_.emplace(record);
}

void Inspector::attach(base::Supervision& how) {
  masks_ = MaskHistory(base::affinity());
  helpers_ = base::own_descendants();
  how.on_start = [this, also = how.on_start](pid_t pid) {
    application_ = pid;
    also(pid);
  };
  how.on_tick = [this, &how] { how.tick = look(); };
  how.before_reap = [this](bool by_signal) {
    masks_.ended(application_, base::affinity(application_), by_signal);
    record_masks();
  };
  if (gpus_ && gpus_->pid() > 0) {
    how.readable = gpus_->descriptor();
    how.on_readable = [this] { return gpus_->take_lines(); };
  }
}

void Inspector::finish() {
  if (gpus_) gpus_->finish();
}

base::Seconds Inspector::look() {
  const base::Seconds age = base::Clock::now() - start_;
  const base::Seconds cpu_before = own_cpu_time();
  std::vector<pid_t> processes = base::own_descendants();
  for (const pid_t helper : helpers_) std::erase(processes, helper);
  const auto masks = masks_of_threads(processes);
  masks_.look(age, masks, [&](pid_t thread) {
    MaskHistory::Activity activity = activity_of_thread(thread);
    activity.mask_has_changed = base::affinity(thread) != masks.at(thread);
    return activity;
  });
  record_masks();
  // A script or container hides which MPI a program uses until the library is loaded.
  for (const pid_t pid : processes) {
    const auto mpi = seeks_mpi_ ? loaded_mpi(pid) : std::nullopt;
    if (!mpi) continue;
    record_({{"mpi", std::string(name_of(*mpi))}});
    seeks_mpi_ = false;
  }
  // Often while the rank is young, since it may live for some milliseconds only. The looks share
  // its cores, so they take a twentieth of the time at most, and after ten seconds a thousandth.
  const base::Seconds cost = own_cpu_time() - cpu_before;
  const base::Seconds pause = std::max(age / (seeks_mpi_ ? 50 : 4), base::Seconds(0.004));
  const base::Seconds longest = masks_.in_doubt() ? MaskHistory::lasting / 8 : base::Seconds(1);
  return std::max(std::min(pause, longest), cost * (age < base::Seconds(10) ? 20 : 1000));
}

void Inspector::record_masks() {
  Fields known;
  if (!masks_.kept().empty()) known["cpus"] = masks_.kept().to_string();
  if (masks_.glimpsed_outside()) known["glimpsed"] = "1";
  if (known != recorded_) record_(known);
  recorded_ = std::move(known);
}

}  // namespace assay::rank

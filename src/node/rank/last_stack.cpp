#include "node/rank/last_stack.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "base/signals.hpp"
#include "base/spawn.hpp"
#include "node/rank/program.hpp"
#include "node/rank/records.hpp"

namespace assay::rank {
namespace {

base::Error unwinding_error(const std::string& cause) { return {base::Exit::failed, cause, ""}; }

// The caller is `assay-rank`, which lies beside it, or `assay`.
std::filesystem::path unwinder() {
  const std::filesystem::path beside = base::own_program().parent_path() / "assay-stacks";
  return access(beside.c_str(), X_OK) == 0 ? beside : base::helper_program("assay-stacks");
}

// Not by base::supervise, which would take the signals and the orphans of the one that calls us.
std::string frame_lines(const Capture& capture, base::Clock::time_point deadline) {
  const base::Descriptor input(memfd_create("capture", MFD_CLOEXEC));
  const base::Descriptor output(memfd_create("frames", MFD_CLOEXEC));
  const std::string bytes = encode_capture(capture);
  if (!output ||
      pwrite(input.get(), bytes.data(), bytes.size(), 0) != static_cast<ssize_t>(bytes.size())) {
    throw base::system_error("cannot hand over the copy");
  }
  base::Command command{.argv = {unwinder(), "--unwind"}};
  command.variables["LD_PRELOAD"] = std::nullopt;
  const pid_t pid = base::spawn(command, {input.get(), output.get(), -1}, base::Group::own).pid;
  int status = -1;
  while (waitpid(pid, &status, WNOHANG) == 0) {
    if (base::Clock::now() > deadline) {
      kill(pid, SIGKILL);
      throw unwinding_error("assay-stacks took too long");
    }
    usleep(2000);
  }
  if (status != 0) throw unwinding_error("assay-stacks failed");
  return base::read_if_present("/proc/self/fd/" + std::to_string(output.get()));
}

// Each rank appends one byte as it times out and another when its record is written. A byte that a
// network file system loses costs only time, or at worst a stack.
class Roll {
 public:
  static constexpr char timed_out = 't';
  static constexpr char recorded = 'r';

  Roll(const std::filesystem::path& records, int size) : path_(records / ".sampled"), size_(size) {}

  void add(char mark) const {
    if (size_ == 1 || size_ > most_counted) return;
    const base::Descriptor file(
        ::open(path_.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666));
    std::ignore = ::write(file.get(), &mark, 1);
  }

  void await_others() const {
    while (size_ > 1 && !base::stop_signal() && !is_complete()) {
      usleep(20'000 + 500 * static_cast<unsigned>(std::min(size_, most_counted)));
    }
  }

 private:
  // More would crowd the file server, and just wait out the bound.
  static constexpr int most_counted = 1024;

  bool is_complete() const {
    // Ranks start, and so time out, a little apart. One that has finished never does.
    const base::Seconds spread(3 + 0.002 * size_);
    constexpr base::Seconds longest{15};
    const base::Seconds waited = base::Clock::now() - start_;
    if (waited > longest || size_ > most_counted) return waited > longest;
    const std::string marks = base::read_if_present(path_);
    const auto done = std::ranges::count(marks, recorded);
    return done >= size_ || (waited > spread && done >= std::ranges::count(marks, timed_out));
  }

  std::filesystem::path path_;
  int size_;
  base::Clock::time_point start_ = base::Clock::now();
};

}  // namespace

std::string stack_record(const Capture& capture, base::Clock::time_point deadline) {
  Fields fields{{"host", base::host_name()},
                {"pid", std::to_string(capture.pid)},
                {"why_not", capture.why_not},
                {"state", capture.state},
                {"wait_channel", capture.wait_channel}};
  std::string frames;
  try {
    if (capture.why_not.empty()) frames = frame_lines(capture, deadline);
  } catch (const base::Error& error) {
    fields["why_not"] = std::string("its stack could not be unwound: ") + error.what();
  }
  return encode_fields(fields) + frames;
}

void take_last_stack(pid_t application, const std::filesystem::path& records, int size,
                     const std::function<void(const std::string&)>& write) {
  const auto root = base::process_info(application);
  if (!root) return;
  const Roll roll(records, size);
  const Capture capture = capture_stack(program_below(base::all_processes(), *root));
  roll.add(Roll::timed_out);
  write(stack_record(capture, base::Clock::now() + time_to_unwind));
  roll.add(Roll::recorded);
  roll.await_others();
}

}  // namespace assay::rank

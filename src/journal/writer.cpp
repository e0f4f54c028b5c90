#include <fcntl.h>
#include <unistd.h>

#include <chrono>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <thread>

#include <fmt/format.h>

#include "base/deaf_thread.hpp"
#include "base/file.hpp"
#include "journal/journal.hpp"
#include "journal/lines.hpp"

namespace assay::journal {
namespace {

// Half of the promised second is left for the sync itself.
constexpr std::chrono::milliseconds sync_delay{500};

std::filesystem::path unused_name_beside(const std::filesystem::path& journal) {
  for (int number = 1;; ++number) {
    std::filesystem::path name = fmt::format("{}.torn-{}", journal.string(), number);
    std::error_code unknown;
    if (!std::filesystem::exists(std::filesystem::symlink_status(name, unknown))) return name;
  }
}

// The journal is cut only once the copy is durable.
std::filesystem::path move_torn_record(base::File& journal, const Extent& extent) {
  base::File copy(unused_name_beside(journal.path()), O_WRONLY | O_CREAT | O_EXCL);
  try {
    constexpr std::size_t piece = std::size_t{1} << 16;
    for (std::uint64_t done = 0; done < extent.torn_bytes; done += piece) {
      copy.write(journal.read_at(extent.whole_bytes + done, piece));
    }
    copy.sync();
  } catch (const base::Error&) {
    ::unlink(copy.path().c_str());
    throw;
  }
  base::sync_folder(copy.path().parent_path());
  if (::ftruncate(journal.fd(), static_cast<off_t>(extent.whole_bytes)) != 0) {
    throw base::system_error("cannot cut a torn record from " + journal.path().string());
  }
  journal.sync();
  return copy.path();
}

}  // namespace

struct Writer::State {
  explicit State(const std::filesystem::path& path) : file(path, O_RDWR | O_CREAT | O_APPEND) {}

  // Never throws: a failure waits in `failure` for the writer's next call.
  void sync() {
    // The kernel reports a lost write to one sync only, so two must not overlap.
    const std::scoped_lock one_at_a_time(sync_mutex);
    std::unique_lock lock(mutex);
    if (!std::exchange(unsynced, false)) return;
    lock.unlock();
    try {
      file.sync();
    } catch (const base::Error&) {
      lock.lock();
      if (!failure) failure = std::current_exception();
    }
  }

  void sync_until_closed() {
    while (true) {
      {
        std::unique_lock lock(mutex);
        changed.wait(lock, [&] { return unsynced || closing; });
        if (changed.wait_for(lock, sync_delay, [&] { return closing; })) return;
      }
      sync();
    }
  }

  base::File file;
  std::optional<std::filesystem::path> set_aside;
  std::thread syncer;
  std::mutex sync_mutex;
  std::mutex mutex;  // guards what follows
  std::condition_variable changed;
  bool unsynced = false;
  bool closing = false;
  std::exception_ptr failure;
};

Writer::Writer(const std::filesystem::path& path) : state_(std::make_unique<State>(path)) {
  const Extent extent = read_lines(state_->file, [](std::string_view, std::uint64_t) {});
  if (extent.torn_bytes > 0) state_->set_aside = move_torn_record(state_->file, extent);
  if (extent.records == 0) base::sync_folder(path.parent_path());
  // A writer that was killed may have left records that are not yet durable.
  state_->unsynced = extent.records > 0;
  state_->syncer = base::start_deaf_thread([state = state_.get()] { state->sync_until_closed(); });
}

Writer::~Writer() {
  {
    const std::scoped_lock lock(state_->mutex);
    state_->closing = true;
  }
  state_->changed.notify_one();
  state_->syncer.join();
  state_->sync();
}

void Writer::append(const Record& record) {
  const std::string line = to_line(record);
  const std::scoped_lock lock(state_->mutex);
  if (state_->failure) std::rethrow_exception(state_->failure);
  try {
    if (line.size() > line_limit) {
      throw base::Error(base::Exit::failed,
                        fmt::format("a record for {} is over the limit of {} MiB",
                                    state_->file.path().string(), line_limit >> 20U),
                        "shorten the experiment's commands and variables");
    }
    state_->file.write(line);
  } catch (const base::Error&) {
    state_->failure = std::current_exception();
    throw;
  }
  if (!std::exchange(state_->unsynced, true)) state_->changed.notify_one();
}

void Writer::sync() {
  state_->sync();
  const std::scoped_lock lock(state_->mutex);
  if (state_->failure) std::rethrow_exception(state_->failure);
}

const std::optional<std::filesystem::path>& Writer::set_aside() const { return state_->set_aside; }

}  // namespace assay::journal

#include "workflow/steps/live_gate.hpp"

#include <sys/stat.h>

#include <utility>

#include <fmt/format.h>

#include "base/console.hpp"
#include "base/text.hpp"
#include "workflow/job/job.hpp"
#include "workflow/steps/seal.hpp"

namespace assay::workflow::steps {

LiveGate::LiveGate(const store::Run& run)
    : run_(run), path_(run.pipeline_folder / live_trace_name) {
  start_over();
}

void LiveGate::start_over() {
  reader_.emplace(path_.string(), run_.campaign.endpoint.trace);
  gate_.emplace(run_.campaign.endpoint);
  offset_ = 0;
}

const GateState& LiveGate::look() {
  // Opened anew each time, which is what makes NFS show another host's writes.
  const auto file = store::open_owned(path_, run_.user.uid, run_.user.uid);
  if (!file) return gate_->state();
  const struct stat status = examine_within_limit(*file, path_);
  const bool is_another = std::exchange(inode_, status.st_ino) != status.st_ino;
  if (is_another || std::cmp_less(status.st_size, offset_)) start_over();
  while (std::cmp_less(offset_, status.st_size)) {
    const std::string piece = store::read_piece(*file, offset_, 1 << 18, path_);
    if (piece.empty()) break;
    offset_ += piece.size();
    reader_->feed(piece, [&](const Task& task) { gate_->take(task); });
  }
  warn_of_news();
  return gate_->state();
}

void LiveGate::warn_of_news() {
  const GateState& state = gate_->state();
  for (const std::string& process : state.undeclared) {
    if (!warned_.insert(process).second) continue;
    base::warn(
        fmt::format("the process {} is undeclared, so this run will be rejected; the "
                    "campaign must list it as measured or as following the endpoint",
                    base::printable(process)));
  }
  if (state.duplicates > 0 && !std::exchange(warned_of_duplicates_, true)) {
    base::warn(fmt::format("two endpoint tasks have the same {}, so this run will be rejected",
                           run_.campaign.endpoint.trace.key_column));
  }
}

std::string LiveGate::progress() const {
  const Endpoint& endpoint = run_.campaign.endpoint;
  return fmt::format("{} of {} {} tasks are complete", gate_->state().done,
                     endpoint.expected.value_or(0), endpoint.process);
}

}  // namespace assay::workflow::steps

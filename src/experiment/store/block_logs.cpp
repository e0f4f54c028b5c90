#include "experiment/store/block_logs.hpp"

#include <fcntl.h>

#include <algorithm>

#include <fmt/format.h>

#include "base/console.hpp"
#include "base/file.hpp"

namespace assay::experiment {
namespace {

bool is_rotated_log(const std::filesystem::path& path) {
  return path.filename().string().find(".log.bak-") != std::string::npos;
}

base::Error foreign_log(const std::filesystem::path& path) {
  return base::usage_error(
      path.string() + " does not agree with the journal beside it",
      "move it out of the folder: Assay writes each arm's log again from its own records");
}

std::string block_header(std::size_t number, const std::string& arm, const Run& run) {
  const RunLog& log = run.log.value();
  if (!run.failure) return fmt::format("=== iter {} {} t={} ===\n", number, arm, log.ended);
  // A run can fail with status 0, as by printing too few samples.
  return fmt::format("=== failed iter {} {} rc={} t={} ===\n", number, arm, std::max(log.status, 1),
                     log.ended);
}

}  // namespace

bool is_block_log(const std::filesystem::path& path) {
  std::error_code ignored;
  if (path.extension() != ".log" && !is_rotated_log(path)) return false;
  if (!std::filesystem::is_regular_file(path, ignored)) return false;
  const std::string start = base::read_if_present(path, 64);
  return start.starts_with("=== iter ") || start.starts_with("=== failed iter ");
}

BlockLogs::BlockLogs(std::filesystem::path folder, std::filesystem::path raw,
                     const History& history)
    : folder_(std::move(folder)), raw_(std::move(raw)), history_(history) {
  // The original's scripts would count a rotated log's runs beside ours.
  for (const auto& entry : std::filesystem::directory_iterator(folder_)) {
    if (is_rotated_log(entry) && is_block_log(entry)) throw foreign_log(entry);
  }
  for (std::size_t arm = 0; arm < history_.design.arms.size(); ++arm) heal(arm);
  pairs_written_ = history_.scales.at(0).pairs.size();
}

std::filesystem::path BlockLogs::log_of(std::size_t arm) const {
  return folder_ / (history_.design.arms[arm] + ".log");
}

void BlockLogs::heal(std::size_t arm) {
  base::File log(log_of(arm), O_RDWR | O_CREAT | O_APPEND);
  const std::uint64_t size = log.size();
  std::uint64_t offset = 0;
  render(arm, 0, [&](std::string_view bytes) {
    const std::string present = offset < size ? log.read_at(offset, bytes.size()) : "";
    if (!bytes.starts_with(present)) throw foreign_log(log.path());
    if (present.size() < bytes.size()) log.write(bytes.substr(present.size()));
    offset += bytes.size();
  });
  if (offset < size) throw foreign_log(log.path());
}

void BlockLogs::update() {
  for (std::size_t arm = 0; arm < history_.design.arms.size(); ++arm) {
    base::File log(log_of(arm), O_WRONLY | O_CREAT | O_APPEND);
    render(arm, pairs_written_, [&](std::string_view bytes) { log.write(bytes); });
  }
  pairs_written_ = history_.scales.at(0).pairs.size();
}

void BlockLogs::render(std::size_t arm, std::size_t first_pair, const Sink& sink) {
  const std::vector<Pair>& pairs = history_.scales.at(0).pairs;
  for (std::size_t index = first_pair; index < pairs.size(); ++index) {
    const auto run = std::ranges::find(pairs[index].runs, arm, &Run::arm);
    if (run == pairs[index].runs.end()) continue;
    if (!run->log) {
      throw base::usage_error("the journal in " + folder_.string() + " does not locate its output",
                              "--fresh moves the results aside and starts anew");
    }
    sink(block_header(index + 1, history_.design.arms[arm], *run));
    copy_output(arm, *run->log, sink);
  }
}

void BlockLogs::copy_output(std::size_t arm, const RunLog& log, const Sink& sink) {
  constexpr std::uint64_t piece_size = std::uint64_t{1} << 20;
  const std::filesystem::path path = raw_ / log_of(arm).filename();
  std::error_code missing;
  if (const auto size = std::filesystem::file_size(path, missing); missing || size < log.end) {
    throw base::usage_error(
        path.string() + " has lost output that the journal refers to",
        "restore it, or start anew with --fresh; assay report does not need it");
  }
  const base::File raw(path, O_RDONLY);
  bool starts_line = true;
  for (std::uint64_t offset = log.begin; offset < log.end; offset += piece_size) {
    // Two more bytes show how a line at the piece's end begins.
    const std::string piece = raw.read_at(offset, std::min(piece_size + 2, log.end - offset));
    std::string text;
    for (std::size_t i = 0; i < std::min<std::size_t>(piece.size(), piece_size); ++i) {
      if (starts_line && piece.compare(i, 3, "===") == 0) {
        text += ' ';
        if (!std::exchange(warned_, true)) {
          base::warn("a line of output starts with ===, as a block's header does, so in " +
                     log_of(arm).string() + " a space stands before it");
        }
      }
      text += piece[i];
      starts_line = piece[i] == '\n';
    }
    sink(text);
  }
}

}  // namespace assay::experiment

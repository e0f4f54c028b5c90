#include "launch/log.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "base/secrets.hpp"
#include "base/text.hpp"

namespace assay::launch {
namespace {

constexpr std::size_t tail_size = 4096;

// Cuts fall between lines, or else between words, so that they halve no secret.
std::string_view up_to_last_break(std::string_view bytes) {
  const std::size_t line = bytes.rfind('\n');
  const std::size_t at = line != std::string_view::npos ? line : bytes.find_last_of(" \t\r");
  return bytes.substr(0, at);
}

std::string_view after_first_break(std::string_view bytes) {
  const std::size_t line = bytes.find('\n');
  return bytes.substr((line + 1 < bytes.size() ? line : bytes.find_first_of(" \t\r")) + 1);
}

}  // namespace

std::uint64_t count_lines(std::string_view bytes) {
  std::uint64_t count = 0;
  for (std::size_t at = 0; (at = bytes.find('\n', at)) != std::string_view::npos; ++at) ++count;
  return count;
}

Log::Log(const std::filesystem::path& path)
    : file_(std::make_shared<base::File>(path, O_RDWR | O_CREAT | O_APPEND)),
      discards_(path == "/dev/null") {
  bool ends_a_line = true;
  for (const std::uint64_t end = file_->size(); size_ < end;) {
    const std::string piece = file_->read_at(size_, std::size_t{1} << 20);
    if (piece.empty()) break;
    size_ += piece.size();
    lines_ += count_lines(piece);
    ends_a_line = piece.back() == '\n';
  }
  if (!ends_a_line) append("\n");
}

void Log::append(std::string_view lines) {
  file_->write(lines);
  size_ += lines.size();
  lines_ += count_lines(lines);
}

void Log::write(std::string_view lines) {
  if (discards_) return;
  const bool alone = !open_;
  Open& open = alone ? open_.emplace(Open{size_}) : *open_;
  const bool fits = open.bytes + lines.size() <= kept_;
  const std::string masked = fits ? base::masked(lines) : "";
  if (masked != lines) keep_whole(open);
  if (open.whole) open.whole->write(lines);
  open.bytes += lines.size();
  open.lines += count_lines(lines);
  if (fits) {
    append(masked);
    open.logged = open.bytes;
  }
  if (alone) end_output();
}

// Beside the log, since a temporary folder may be small, or in memory.
void Log::keep_whole(Open& open) const {
  if (open.whole) return;
  const std::string path = fmt::format("{}.whole-{}", file_->path().string(), getpid());
  open.whole =
      std::make_shared<base::File>(path, O_RDWR | O_CREAT | O_TRUNC, base::Exit::failed, 0600);
  unlink(path.c_str());
  constexpr std::uint64_t piece = std::uint64_t{1} << 20;
  for (std::uint64_t at = 0; at < open.bytes; at += piece)
    open.whole->write(file_->read_at(open.begin + at, std::min(piece, open.bytes - at)));
}

void Log::begin_output() {
  if (open_) end_output();
  open_ = Open{size_};
}

void Log::turn_to(int rank, std::uint64_t lines_ahead) {
  if (!open_ || discards_) return;
  std::vector<base::RankTurn>& turns = open_->ranks;
  const std::uint64_t line = open_->lines + lines_ahead + 1;
  if (!turns.empty() && turns.back().line == line) turns.pop_back();
  if (turns.empty() || turns.back().rank != rank) turns.push_back({line, rank});
}

Output Log::end_output() {
  Open open = std::exchange(open_, std::nullopt).value_or(Open{size_});
  if (!open.whole) return {file_, open.begin, size_, false, std::move(open.ranks)};
  log_the_rest(open);
  return {open.whole, 0, open.bytes, open.bytes > 2 * kept_, std::move(open.ranks)};
}

void Log::log_the_rest(const Open& open) {
  if (open.bytes <= 2 * kept_) {
    append(base::masked(open.whole->read_at(open.logged, open.bytes - open.logged)));
    return;
  }
  const std::string start = open.whole->read_at(open.logged, kept_ - open.logged);
  const std::string end = open.whole->read_at(open.bytes - kept_, kept_);
  const bool within_line = open.logged > 0 && start.find('\n') == std::string::npos;
  const std::string head = within_line ? "" : std::string(up_to_last_break(start)) + "\n";
  const std::string_view tail = after_first_break(end);
  append(fmt::format("{}=== cut: {} bytes are not kept ===\n{}", base::masked(head),
                     open.bytes - open.logged - head.size() - tail.size(), base::masked(tail)));
}

void LineJoiner::add(std::string_view bytes, Log& log) {
  tail_ += bytes.substr(bytes.size() - std::min(bytes.size(), tail_size));
  tail_.erase(0, tail_.size() - std::min(tail_.size(), tail_size));

  const auto* last = static_cast<const char*>(memrchr(bytes.data(), '\n', bytes.size()));
  if (last != nullptr) {
    const auto whole = static_cast<std::size_t>(last - bytes.data()) + 1;
    log.write(partial_.append(bytes.substr(0, whole)));
    partial_.clear();
    bytes.remove_prefix(whole);
  }
  partial_ += bytes;
  if (partial_.size() <= longest_line) return;
  // The line's end stays whole, since that is where a result follows a progress bar.
  const std::size_t latest = partial_.size() - tail_size;
  const std::size_t blank =
      std::string_view(partial_).substr(latest - tail_size, tail_size).find_last_of(" \t\r");
  const std::size_t cut = blank == std::string::npos ? latest : latest - tail_size + blank + 1;
  log.write(partial_.substr(0, cut) + "\n");
  partial_.erase(0, cut);
}

void LineJoiner::finish(Log& log) {
  if (!partial_.empty()) log.write(partial_ + "\n");
  partial_.clear();
}

std::string last_lines_of(std::string_view bytes, std::string_view prefix) {
  constexpr std::size_t most_lines = 8;
  constexpr std::size_t widest = 300;
  const std::string text = base::masked(
      base::strip_escapes(bytes.substr(bytes.size() - std::min(bytes.size(), tail_size))));
  std::vector<std::string> lines;
  for (std::string_view line : base::split(text, '\n')) {
    while (line.ends_with('\r')) line.remove_suffix(1);
    line = line.substr(line.rfind('\r') + 1);
    if (base::trim(line).empty()) continue;
    const std::string shown = line.size() <= widest
                                  ? std::string(line)
                                  : "…" + std::string(line.substr(line.size() - widest));
    lines.push_back(std::string(prefix) + base::printable(shown) + "\n");
  }
  if (lines.size() > most_lines) lines.erase(lines.begin(), lines.end() - most_lines);
  return base::join(lines, "");
}

}  // namespace assay::launch

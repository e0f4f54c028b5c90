#include "launch/log.hpp"

#include <fcntl.h>

#include <algorithm>
#include <cstring>
#include <vector>

#include "base/text.hpp"

namespace assay::launch {
namespace {

constexpr std::size_t tail_size = 4096;

std::uint64_t count_lines(std::string_view bytes) {
  std::uint64_t count = 0;
  for (std::size_t at = 0; (at = bytes.find('\n', at)) != std::string_view::npos; ++at) ++count;
  return count;
}

}  // namespace

Log::Log(const std::filesystem::path& path) : file_(path, O_RDWR | O_CREAT | O_APPEND) {
  bool ends_a_line = true;
  for (const std::uint64_t end = file_.size(); size_ < end;) {
    const std::string piece = file_.read_at(size_, std::size_t{1} << 20);
    if (piece.empty()) break;
    size_ += piece.size();
    lines_ += count_lines(piece);
    ends_a_line = piece.back() == '\n';
  }
  if (!ends_a_line) write("\n");
}

void Log::write(std::string_view lines) {
  file_.write(lines);
  size_ += lines.size();
  lines_ += count_lines(lines);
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
  const std::string text =
      base::strip_escapes(bytes.substr(bytes.size() - std::min(bytes.size(), tail_size)));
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

std::string quoted_lines(std::string_view lines) {
  std::string text;
  for (const std::string_view line : base::split(lines, '\n')) {
    if (!line.empty()) text.append("\n  | ").append(line);
  }
  return text;
}

}  // namespace assay::launch

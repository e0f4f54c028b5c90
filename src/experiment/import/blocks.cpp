#include "experiment/import/blocks.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "base/text.hpp"
#include "experiment/import/formats.hpp"
#include "readers/collector.hpp"

namespace assay::experiment {
namespace {

// A run that was killed in mid-line leaves the next header at that line's end.
std::size_t find_block_header(std::string_view line) {
  return std::min(line.find("=== iter "), line.find("=== failed iter "));
}

std::optional<LogBlock> parse_block_header(std::string_view line) {
  const auto words = base::words(line);
  const std::size_t start = words.size() > 1 && words[1] == "failed" ? 3 : 2;
  if (words.size() < start + 4 || words.back() != "===") return std::nullopt;
  const auto number = base::to_number<std::uint64_t>(words[start]);
  std::optional<std::uint32_t> ended;
  LogBlock block{.arm = base::printable(words[start + 1]), .number = number.value_or(0)};
  if (start == 3) block.failure = "the log marks the run as failed";
  for (std::size_t i = start + 2; i < words.size(); ++i) {
    if (words[i].starts_with("t=")) ended = base::to_number<std::uint32_t>(words[i].substr(2));
    if (words[i].starts_with("rc=") && block.failure)
      *block.failure += ", with " + readers::excerpt(words[i]);
  }
  if (!number || !ended) return std::nullopt;
  block.ended = *ended;
  return block;
}

class BlockReader {
 public:
  BlockReader(const Source& source, const std::vector<Metric>& metrics) : source_(source) {
    for (const Metric& metric : metrics) {
      patterns_.push_back(
          {metric.name, readers::Pattern(metric.pattern.value_or(""), "--metric " + metric.name)});
    }
  }

  void take(std::string_view line) {
    ++line_;
    if (!collectors_.empty()) refuse_cut_output(source_, line_, line);
    const std::size_t start = find_block_header(line);
    // Assay puts a space before output that looks like a header.
    auto block = start == std::string_view::npos || line.starts_with(" ===")
                     ? std::nullopt
                     : parse_block_header(line.substr(start));
    if (!block && start == 0) {
      throw base::usage_error(
          fmt::format("{}:{}: '{}' is not the whole header of a block", source_.name, line_,
                      readers::excerpt(line, 60)),
          "mend it to read like === iter 7 on t=1767225600 ===, or remove the block");
    }
    if (block) {
      close();
      open(std::move(*block));
    }
    for (readers::Collector& collector : collectors_) {
      if (!block) collector.take({line, line_, line_}, {0, line.size() + 1});
    }
  }

  std::vector<LogBlock> finish() {
    close();
    return std::move(blocks_);
  }

 private:
  void open(LogBlock block) {
    block.place = fmt::format("{}:{}", source_.name, line_);
    if (source_.labelled) block.arm = source_.arm;
    for (const readers::NamedPattern& named : patterns_) {
      if (!block.failure) collectors_.emplace_back(named.name, named.pattern, !collectors_.empty());
    }
    blocks_.push_back(std::move(block));
  }

  void close() {
    for (readers::Collector& collector : std::exchange(collectors_, {})) {
      blocks_.back().metrics.push_back(collector.finish());
      if (const auto& refusal = collector.refusal()) {
        throw base::usage_error(
            fmt::format("{}:{}: {}", source_.name, refusal->line, refusal->cause),
            "mend the line, or pass another pattern with --metric NAME=REGEX");
      }
    }
  }

  const Source& source_;
  std::vector<readers::NamedPattern> patterns_;
  std::vector<readers::Collector> collectors_;  // of the open block
  std::vector<LogBlock> blocks_;
  std::uint64_t line_ = 0;
};

}  // namespace

void refuse_cut_output(const Source& source, std::uint64_t number, std::string_view line) {
  if (!base::trim(line).starts_with("=== cut: ")) return;
  throw base::usage_error(
      fmt::format("{}:{}: a part of the run's output was not stored, so samples may be missing",
                  source.name, number),
      "give its results folder to assay report: the journal has every sample");
}

bool holds_blocks(std::string_view text) {
  return text.starts_with("=== iter ") || text.starts_with("=== failed iter ") ||
         text.find("\n=== iter ") != std::string_view::npos ||
         text.find("\n=== failed iter ") != std::string_view::npos;
}

std::vector<LogBlock> read_blocks(const Source& source, const std::vector<Metric>& metrics) {
  BlockReader reader(source, metrics);
  for (std::string_view rest = source.text; !rest.empty();) {
    const std::string_view line = rest.substr(0, rest.find('\n'));
    reader.take(line);
    rest.remove_prefix(std::min(line.size() + 1, rest.size()));
  }
  return reader.finish();
}

}  // namespace assay::experiment

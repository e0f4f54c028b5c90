#include "experiment/import/blocks.hpp"

#include <algorithm>
#include <limits>
#include <set>
#include <utility>

#include <fmt/format.h>

#include "base/text.hpp"
#include "experiment/import/formats.hpp"
#include "readers/collector.hpp"
#include "readers/heading.hpp"

namespace assay::experiment {
namespace {

std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(line.size() + 1, text.size()));
  return line;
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

std::optional<LogBlock> header_in(const Source& source, std::uint64_t number,
                                  std::string_view line) {
  // A run that was killed in mid-line leaves the next header at that line's end.
  const std::size_t start = std::min(line.find("=== iter "), line.find("=== failed iter "));
  // Assay puts a space before output that looks like a header.
  if (start == std::string_view::npos || line.starts_with(" ===")) return std::nullopt;
  if (auto block = parse_block_header(line.substr(start)); block || start > 0) return block;
  throw base::usage_error(
      fmt::format("{}:{}: '{}' is not the whole header of a block", source.name, number,
                  readers::excerpt(line, 60)),
      "mend it to read like === iter 7 on t=1767225600 ===, or remove the block");
}

void close_block(const Source& source, std::vector<readers::Collector> collectors,
                 std::vector<LogBlock>& blocks) {
  for (readers::Collector& collector : collectors) {
    blocks.back().metrics.push_back(collector.finish());
    if (const auto& refusal = collector.refusal()) {
      throw base::usage_error(fmt::format("{}:{}: {}", source.name, refusal->line, refusal->cause),
                              "mend the line, or pass another pattern with --metric NAME=REGEX");
    }
  }
}

// Refuses the line that marks where Assay left out a part of a run's output.
void refuse_cut_output(const Source& source, std::uint64_t number, std::string_view line) {
  if (!base::trim(line).starts_with("=== cut: ")) return;
  throw base::usage_error(
      fmt::format("{}:{}: a part of the run's output was not stored, so samples may be missing",
                  source.name, number),
      "give its results folder to assay report: the journal has every sample");
}

// Plain logs, in which each match of a pattern is a run.

// Returns how many there were.
std::size_t add_matches(const Source& source, const Metric& wanted, bool is_primary,
                        const readers::Pattern& pattern, Measurements& into) {
  std::size_t count = 0;
  std::string_view rest = source.text;
  for (std::uint64_t number = 1; !rest.empty(); ++number) {
    const std::string_view line = take_line(rest);
    refuse_cut_output(source, number, line);
    for (std::size_t from = 0; from < line.size();) {
      const auto match = pattern.find(line, from);
      if (!match) break;
      readers::Collector collector(wanted.name, pattern, !is_primary);
      const std::size_t next =
          collector.take({line, number, number}, {from, match->whole.begin + 1});
      const readers::Summary found = collector.finish();
      if (const auto& refusal = collector.refusal()) {
        throw base::usage_error(fmt::format("{}:{}: {}", source.name, number, refusal->cause),
                                refusal->fix);
      }
      const std::string_view words = readers::heading_before(
          line.substr(from), match->number.value_or(match->whole).begin - from);
      const bool is_rate =
          readers::heads_a_rate(wanted.name + " " + std::string(words), found.unit);
      into.add({&source, number, into.arm(source.arm),
                into.metric({.name = wanted.name, .higher_is_better = is_rate}), found.sum},
               found.unit);
      ++count;
      from = next;
    }
  }
  return count;
}

}  // namespace

bool holds_blocks(std::string_view text) {
  return text.starts_with("=== iter ") || text.starts_with("=== failed iter ") ||
         text.find("\n=== iter ") != std::string_view::npos ||
         text.find("\n=== failed iter ") != std::string_view::npos;
}

std::vector<LogBlock> read_blocks(const Source& source, const std::vector<Metric>& metrics) {
  std::vector<readers::Pattern> patterns;
  patterns.reserve(metrics.size());
  for (const Metric& metric : metrics)
    patterns.emplace_back(metric.pattern.value_or(""), "--metric " + metric.name);
  std::vector<LogBlock> blocks;
  std::vector<readers::Collector> collectors;  // of the open block
  std::string_view rest = source.text;
  for (std::uint64_t number = 1; !rest.empty(); ++number) {
    const std::string_view line = take_line(rest);
    if (!collectors.empty()) refuse_cut_output(source, number, line);
    auto block = header_in(source, number, line);
    if (!block) {
      for (readers::Collector& collector : collectors)
        collector.take({line, number, number}, {0, line.size() + 1});
      continue;
    }
    close_block(source, std::exchange(collectors, {}), blocks);
    block->place = fmt::format("{}:{}", source.name, number);
    if (source.labelled) block->arm = source.arm;
    for (std::size_t i = 0; i < metrics.size() && !block->failure; ++i)
      collectors.emplace_back(metrics[i].name, patterns[i], i > 0);
    blocks.push_back(std::move(*block));
  }
  close_block(source, std::move(collectors), blocks);
  return blocks;
}

void read_matches(const std::vector<Source>& sources, const std::vector<Metric>& metrics,
                  Measurements& into) {
  for (const Metric& metric : metrics) {
    const readers::Pattern pattern(metric.pattern.value_or(""), "--metric " + metric.name);
    std::set<std::size_t> arms_with_runs;
    std::vector<const Source*> silent;
    for (const Source& source : sources) {
      const std::size_t arm = into.arm(source.arm);
      if (add_matches(source, metric, &metric == metrics.data(), pattern, into) > 0) {
        arms_with_runs.insert(arm);
      } else {
        silent.push_back(&source);
      }
    }
    for (const Source* source : silent) {
      const std::size_t arm = into.arm(source->arm);
      const std::string cause = fmt::format("no line of {} matches '{}'", source->name,
                                            base::printable(metric.pattern.value_or("")));
      if (!arms_with_runs.contains(arm)) {
        throw base::usage_error(cause, "check the pattern, and that the program ran to its end");
      }
      into.add({source, 0, arm, into.metric({.name = metric.name}),
                std::numeric_limits<double>::infinity()},
               "");
      into.caveat("counted as a failed run: " + cause);
    }
  }
}

}  // namespace assay::experiment

#include "readers/scan.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "base/text.hpp"
#include "readers/collector.hpp"
#include "readers/pattern.hpp"

namespace assay::readers {
namespace {

std::uint64_t count_line_ends(std::string_view text) {
  return static_cast<std::uint64_t>(std::count(text.begin(), text.end(), '\n'));
}

// Where to cut a piece of a long line, so that no colour code is split.
std::size_t before_last_escapes(std::string_view piece) {
  return std::min(piece.find('\x1b', piece.size() - 256), piece.size());
}

// One pass through one run's output.
class Pass {
 public:
  Pass(const std::vector<NamedPattern>& metrics, std::vector<NamedPattern> required,
       const base::File& log, std::uint64_t begin, std::uint64_t end, const ScanSetting& setting)
      : missing_(std::move(required)), log_(log), offset_(begin), end_(end) {
    for (const auto& [name, pattern, any_sign] : metrics)
      collectors_.emplace_back(name, pattern, any_sign, setting);
  }

  Scan run() {
    while (offset_ < end_ && !(collectors_.empty() && missing_.empty())) {
      std::string piece = read_piece();
      if (piece.size() == long_line) piece.resize(piece.find_last_of("\r\n") + 1);
      offset_ += piece.size();
      if (!piece.empty()) {
        take_lines(base::strip_escapes(piece));
      } else if (offset_ < end_) {
        take_long_segment();
      }
    }
    Scan scan;
    for (Collector& collector : collectors_) {
      scan.metrics.push_back(collector.finish());
      const auto& refusal = collector.refusal();
      if (refusal && (!scan.refusal || refusal->line < scan.refusal->line)) scan.refusal = refusal;
    }
    for (const NamedPattern& required : missing_) scan.missing.push_back(required.name);
    return scan;
  }

 private:
  std::string read_piece() {
    const std::size_t wanted = std::min<std::uint64_t>(long_line, end_ - offset_);
    std::string piece = log_.read_at(offset_, wanted);
    if (piece.size() < wanted) end_ = offset_ + piece.size();
    return piece;
  }

  void take_lines(const std::string& text) {
    std::string segments = text;
    for (std::size_t at = 0; (at = segments.find('\r', at)) != std::string::npos;) {
      segments[at] = '\n';
    }
    for (Collector& collector : collectors_) {
      std::uint64_t line = line_;
      std::size_t counted = 0;
      for (std::size_t from = 0; !collector.refusal();) {
        const auto span = collector.pattern().next_line(segments, from);
        if (!span) break;
        line += count_line_ends(Span{counted, span->begin}.of(text));
        counted = span->begin;
        collector.take({span->of(text), line, ++segments_}, {0, span->end - span->begin + 1});
        from = span->end + 1;
      }
    }
    std::erase_if(missing_, [&](const NamedPattern& required) {
      for (std::size_t from = 0; const auto span = required.pattern.next_line(segments, from);) {
        if (required.pattern.find(span->of(text), 0)) return true;
        from = span->end + 1;
      }
      return false;
    });
    line_ += count_line_ends(text);
  }

  // Each window leaves its last bytes to the next, which also keeps some before them, so a match
  // within the limit is seen once, whole, and with what surrounds it.
  void take_long_segment() {
    constexpr std::size_t margin = 2 * long_line_match_limit;
    const std::uint64_t id = ++segments_;
    std::string window;
    std::size_t searched = 0;
    std::vector<std::size_t> resume(collectors_.size());
    for (bool last = false; !last;) {
      std::string piece = read_piece();
      const std::size_t line_end = std::min(piece.find('\n'), piece.find('\r'));
      last = line_end != std::string::npos || piece.size() < long_line;
      piece.resize(last ? std::min(line_end, piece.size()) : before_last_escapes(piece));
      offset_ += piece.size();
      window += base::strip_escapes(piece);
      if (!last && window.size() < 3 * margin) continue;

      const std::size_t until = last ? window.size() : window.size() - margin;
      const std::size_t dropped = last ? 0 : until - margin;
      for (std::size_t i = 0; i < collectors_.size(); ++i) {
        resume[i] = collectors_[i].take({window, line_, id, true}, {resume[i], until}) - dropped;
      }
      std::erase_if(missing_, [&](const NamedPattern& required) {
        const auto match = required.pattern.find(window, searched);
        return match && match->whole.begin < until;
      });
      searched = until - dropped;
      window.erase(0, dropped);
    }
  }

  std::vector<Collector> collectors_;
  std::vector<NamedPattern> missing_;
  const base::File& log_;
  std::uint64_t offset_;
  std::uint64_t end_;
  std::uint64_t line_ = 1;
  std::uint64_t segments_ = 0;
};

}  // namespace

struct Scanner::Patterns {
  std::vector<NamedPattern> metrics;
  std::vector<NamedPattern> required;
};

Scanner::Scanner(const std::vector<MetricPattern>& metrics,
                 const std::vector<std::string>& required) {
  Patterns patterns;
  for (const auto& [name, regex, any_sign] : metrics) {
    const std::string owner = base::printable(fmt::format("'{}' of the metric {}", regex, name));
    const Pattern pattern(regex, owner);
    if (pattern.groups() == 0) {
      throw base::usage_error("the pattern " + owner + " has no group",
                              R"(put brackets around the number, as in 'time: (\S+)')");
    }
    if (pattern.groups() > 2) {
      throw base::usage_error(
          fmt::format("the pattern {} has {} groups", owner, pattern.groups()),
          "keep group 1 for the number and group 2 for its unit, and write (?:...) for the others");
    }
    patterns.metrics.push_back({name, pattern, any_sign});
  }
  for (const std::string& regex : required) {
    patterns.required.push_back({regex, Pattern(regex, "the required line '" + regex + "'")});
  }
  patterns_ = std::make_shared<const Patterns>(std::move(patterns));
}

Scan Scanner::scan(const base::File& log, std::uint64_t begin, std::uint64_t end,
                   const ScanSetting& setting) const {
  return Pass(patterns_->metrics, patterns_->required, log, begin, end, setting).run();
}

}  // namespace assay::readers

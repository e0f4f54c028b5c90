#include <algorithm>
#include <limits>
#include <set>

#include <fmt/format.h>

#include "base/text.hpp"
#include "experiment/import/blocks.hpp"
#include "experiment/import/formats.hpp"
#include "readers/collector.hpp"
#include "readers/heading.hpp"

// Plain logs, in which each match of a pattern is a run.
namespace assay::experiment {
namespace {

// Returns how many there were.
std::size_t add_matches(const Source& source, const Metric& wanted, bool is_primary,
                        const readers::Pattern& pattern, Measurements& into) {
  std::size_t count = 0;
  std::string_view rest = source.text;
  for (std::uint64_t number = 1; !rest.empty(); ++number) {
    const std::string_view line = rest.substr(0, rest.find('\n'));
    rest.remove_prefix(std::min(line.size() + 1, rest.size()));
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

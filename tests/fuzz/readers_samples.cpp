// Metrics in a program's output, and people's tables. Every sample is finite and above zero.
#include <fcntl.h>

#include <cmath>
#include <cstdint>
#include <string>
#include <vector>

#include "base/file.hpp"
#include "fuzz/parsers.hpp"
#include "readers/number.hpp"
#include "readers/pairs.hpp"
#include "readers/scan.hpp"
#include "readers/unit.hpp"

namespace assay::fuzz {
namespace {

bool scans(const readers::Scanner& scanner, const std::string& text) {
  const base::File log(scratch().write("log", text), O_RDONLY);
  const readers::Scan scan = scanner.scan(log, 0, text.size());
  if (scan.refusal) return false;
  bool found = false;
  for (const readers::Summary& samples : scan.metrics) {
    if (samples.count == 0) continue;
    require(0 < samples.min && samples.min <= samples.median && samples.median <= samples.max &&
                std::isfinite(samples.max),
            "samples are in order");
    found = true;
  }
  return found;
}

bool takes_output(const std::string& text) {
  static const readers::Scanner scanner(
      {{"any", R"(t=(\S+))"}, {"with a unit", R"(took ([\d.,]+) ?(\w+))"}, {"a part", R"(n(\d))"}},
      {"^done"});
  return scans(scanner, text);
}

// The first line is the pattern, and the rest is the output.
bool takes_pattern(const std::string& text) {
  const std::size_t end = text.find('\n');
  return scans(readers::Scanner({{"own", text.substr(0, end)}}, {}), text.substr(end + 1));
}

bool takes_number(const std::string& text) {
  readers::read_unit(text);
  readers::excerpt(text);
  require(std::isfinite(readers::read_number(text, ',').value_or(0)), "a number is finite");
  return readers::read_number(text).has_value();
}

bool takes_table(const std::string& text) {
  const readers::PairTable table = readers::read_pair_table(readers::parse_table(text, "table"));
  require(table.arms.size() >= 2, "a table has two arms");
  for (const readers::Column& arm : table.arms) {
    require(arm.values.size() == table.lines.size(), "each pair has each arm");
    for (const double value : arm.values)
      require(value > 0 || (table.has_gaps && std::isnan(value)),
              "a value is above zero, or a gap");
  }
  return true;
}

Parsers& parsers() {
  static Parsers all{
      {'o', "output", takes_output},
      {'p', "pattern", takes_pattern},
      {'n', "number", takes_number},
      {'t', "table", takes_table},
  };
  return all;
}

}  // namespace
}  // namespace assay::fuzz

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  return assay::fuzz::parsers().run(data, size);
}

// The files in a workflow run's folder, and Snakemake's log.
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <string>

#include "base/text.hpp"
#include "fuzz/parsers.hpp"
#include "workflow/analysis/survey.hpp"
#include "workflow/energy/rapl.hpp"
#include "workflow/job/snakemake_log.hpp"
#include "workflow/store/marker.hpp"
#include "workflow/store/record.hpp"

namespace assay::fuzz {
namespace {

bool takes_marker(const std::string& text) {
  const auto marker =
      workflow::store::read_marker(scratch().write("marker", text), geteuid(), geteuid() + 1);
  return marker && marker->time() > 0 && marker->whole("exit_code") >= 0;
}

// Assay's own, or WfTune's.
bool takes_record(const std::string& text) {
  scratch().write("run.json", text);
  const std::string written = record_text(workflow::read_any_record(scratch().path()));
  require(record_text(surely([&] { return workflow::parse_record(written, "copy"); })) == written,
          "a record comes back");
  return true;
}

bool takes_energy(const std::string& text) {
  const workflow::Energy energy = workflow::parse_energy(text, "energy.csv");
  require(std::isfinite(energy.joules) && energy.joules >= 0 && std::isfinite(energy.seconds),
          "energy is a number");
  return true;
}

bool takes_snakemake_log(const std::string& text) {
  workflow::SnakemakeLog log;
  std::string rows;
  for (const std::string_view line : base::split(text, '\n'))
    rows += log.take(line, 1'800'000'000'000);
  log.open_jobs();
  rows += log.abort_open_tasks();
  const auto tabs = std::ranges::count(workflow::SnakemakeLog::header, '\t');
  require(std::ranges::count(rows, '\t') == tabs * std::ranges::count(rows, '\n'),
          "each row has each column");
  return !rows.empty();
}

Parsers& parsers() {
  static Parsers all{
      {'m', "marker", takes_marker},
      {'r', "record", takes_record},
      {'e', "energy", takes_energy},
      {'s', "snakemake log", takes_snakemake_log},
  };
  return all;
}

}  // namespace
}  // namespace assay::fuzz

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  return assay::fuzz::parsers().run(data, size);
}

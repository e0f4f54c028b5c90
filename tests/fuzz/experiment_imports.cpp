// An import refuses any text with a usage error, or gives a history that can be analysed. A form
// feed parts two files.
#include <cstdint>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "base/error.hpp"
#include "base/text.hpp"
#include "experiment/analysis/analysis.hpp"
#include "experiment/import/import.hpp"

namespace assay::experiment {
namespace {

void check_import(const std::string& text) {
  std::vector<Source> sources;
  for (const std::string_view part : base::split(text, '\f')) {
    const std::string name = "file" + std::to_string(sources.size());
    sources.push_back({.path = name, .name = name, .arm = name, .text = std::string(part)});
  }
  History history;
  try {
    history = import_sources(std::move(sources), {});
  } catch (const base::Error& error) {
    if (error.exit() != base::Exit::usage || error.fix().empty()) throw;
    return;
  }
  if (analyse(history).empty()) throw std::logic_error("an import has no results");
}

}  // namespace
}  // namespace assay::experiment

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  assay::experiment::check_import({data, data + size});
  return 0;
}

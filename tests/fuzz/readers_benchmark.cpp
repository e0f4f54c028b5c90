// Any text gives each reader sound rows or a problem, and is either a reader's file or refused.
#include <cmath>
#include <cstdint>
#include <filesystem>
#include <set>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "base/error.hpp"
#include "readers/benchmark/benchmark.hpp"

namespace assay::readers::benchmark {
namespace {

void check_reading(const Reading& reading) {
  if (reading.rows.empty() != reading.problem.has_value())
    throw std::logic_error("rows and a problem, or neither");
  std::set<std::pair<std::string, std::string>> names;
  for (const Row& row : reading.rows) {
    if (row.id.name.empty() || !names.emplace(row.id.name, row.column).second)
      throw std::logic_error("a row has no name of its own");
    if (row.samples.empty() || row.samples.size() != row.lines.size())
      throw std::logic_error("a row lacks samples or their lines");
    for (const double sample : row.samples) {
      if (!std::isfinite(sample) || sample < 0) throw std::logic_error("a sample is unusable");
    }
  }
}

std::vector<Reader> load_readers() {
  std::vector<Reader> readers;
  for (const auto& file : std::filesystem::directory_iterator(ASSAY_SOURCE_DIR "/share/readers"))
    readers.push_back(find_reader(file.path()));
  return readers;
}

void check_text(const std::string& text) {
  static const std::vector<Reader> shipped = load_readers();
  for (const Reader& reader : shipped) {
    check_reading(reader.read(text));
    check_reading(reader.read(text, every_column));
  }
  try {
    check_reading(Reader("own", text, "own.toml").read(text));
  } catch (const base::Error&) {
    return;
  }
}

}  // namespace
}  // namespace assay::readers::benchmark

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  assay::readers::benchmark::check_text({data, data + size});
  return 0;
}

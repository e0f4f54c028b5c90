#include <algorithm>
#include <map>

#include <fmt/format.h>

#include "base/command.hpp"
#include "base/decode.hpp"
#include "base/text.hpp"
#include "readers/benchmark/benchmark.hpp"

namespace assay::readers::benchmark {
namespace {

constexpr std::size_t largest_reader = std::size_t{64} << 10;

using Shelf = std::map<std::string, std::filesystem::path>;

Shelf readers_in(const std::filesystem::path& folder) {
  Shelf files;
  std::error_code absent;
  for (const auto& item : std::filesystem::directory_iterator(folder, absent)) {
    const std::string name = item.path().stem();
    if (is_reader_file(item.path().extension().string()) && !name.starts_with('.'))
      files.emplace(name, item);
  }
  return files;
}

Shelf shipped_readers() { return readers_in(base::shared_folder() / "readers"); }

Shelf all_readers() {
  std::filesystem::path config = base::variable("XDG_CONFIG_HOME").value_or("");
  if (config.empty()) config = base::variable("HOME").value_or("") + "/.config";
  Shelf files = readers_in(config / "assay/readers");
  files.merge(shipped_readers());
  return files;
}

Reader reader_from(const std::filesystem::path& file) {
  return {file.stem(), base::read_text_file(file, largest_reader), file};
}

}  // namespace

bool is_reader_file(std::string_view name) { return base::lower_case(name).ends_with(".toml"); }

std::vector<std::string> reader_names() {
  std::vector<std::string> names;
  for (const auto& [name, file] : all_readers()) names.push_back(name);
  return names;
}

Reader find_reader(const std::string& name) {
  if (is_reader_file(name)) return reader_from(name);
  if (const Shelf files = all_readers(); files.contains(name)) return reader_from(files.at(name));
  const auto guess = base::nearest(name, reader_names());
  throw base::usage_error(
      fmt::format("there is no benchmark reader '{}'", base::printable(name)),
      guess ? "did you mean " + *guess + "?"
            : "give the path of a .toml file, or one of: " + base::join(reader_names(), ", "));
}

bool is_shipped(const Reader& reader) {
  const Shelf files = shipped_readers();
  return files.contains(reader.name()) &&
         base::read_text_file(files.at(reader.name()), largest_reader) == reader.toml();
}

// The first by name wins, so HPCC's output, which holds HPL's and STREAM's, goes to hpcc.
std::optional<Reader> recognise(std::string_view text) {
  for (const auto& [name, file] : shipped_readers()) {
    if (Reader reader = reader_from(file); reader.recognises(text)) return reader;
  }
  return std::nullopt;
}

}  // namespace assay::readers::benchmark

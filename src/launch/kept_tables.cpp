#include "launch/kept_tables.hpp"

#include <fcntl.h>

#include <algorithm>
#include <fstream>

#include <fmt/format.h>

#include "base/console.hpp"
#include "base/file.hpp"
#include "base/text.hpp"

namespace assay::launch {
namespace {

constexpr std::string_view line_start = "assay.processes/1\t";
constexpr std::uintmax_t largest_tables_file = std::uintmax_t{4} << 30;

// The one that was written last comes last.
std::vector<std::filesystem::path> table_files(const std::filesystem::path& folder) {
  std::vector<std::filesystem::path> files{folder / kept_tables_name};
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(folder, ignored)) {
    const std::string name = entry.path().filename();
    const bool is_scale = name.ends_with('r') && name.find("n-") != std::string::npos;
    if (is_scale) files.push_back(entry.path() / kept_tables_name);
  }
  std::erase_if(files, [&](const auto& file) { return !is_regular_file(file, ignored); });
  std::ranges::sort(files, {}, [&](const auto& file) { return last_write_time(file, ignored); });
  return files;
}

struct TableLine {
  std::string run;
  std::string text;
  std::string place;
};

// A line without its end was cut short by a kill, and is passed over.
void for_each_table(const std::filesystem::path& file,
                    const std::function<void(TableLine)>& visit) {
  if (base::File(file, O_RDONLY, base::Exit::usage).size() > largest_tables_file) {
    throw base::usage_error(file.string() + " is over the limit of 4 GiB",
                            "cut out the table that you want, and give that file to `assay ps`");
  }
  std::ifstream stream(file, std::ios::binary);
  std::string whole;
  for (std::size_t number = 1; std::getline(stream, whole); ++number) {
    std::string_view line = base::trim(whole);
    if (line.starts_with("\xEF\xBB\xBF")) line.remove_prefix(3);
    if (!line.starts_with(line_start) || !line.ends_with("\t.")) continue;
    const auto fields = base::split(line, '\t');
    if (fields.size() != 4) continue;
    visit({std::string(fields[1]), std::string(fields[2]),
           fmt::format("{}:{}", file.string(), number)});
  }
}

std::string some_of(const std::vector<std::string>& names) {
  constexpr std::size_t shown = 8;
  if (names.size() <= shown) return base::join(names, ", ");
  return names[0] + ", ..., " + base::join({names.end() - (shown - 1), names.end()}, ", ");
}

void warn_of_lost_table(const base::Error& error) {
  static bool warned = false;
  if (!std::exchange(warned, true))
    base::warn(std::string("no process table is kept: ") + error.what());
}

}  // namespace

std::optional<proctable::Table> table_of(const Outcome& outcome) {
  std::vector<proctable::Process> processes;
  processes.reserve(outcome.ranks.size());
  for (const RankOutcome& rank : outcome.ranks) {
    if (!rank.started || outcome.repeated_rank) return std::nullopt;
    processes.push_back({static_cast<int>(processes.size()), outcome.host_of(rank), rank.local,
                         rank.pid, outcome.executables[rank.executable]});
  }
  return proctable::Table::of(processes);
}

void keep_table(const std::filesystem::path& folder, const std::string& run,
                const proctable::Table& table) {
  try {
    base::File file(folder / kept_tables_name, O_RDWR | O_CREAT | O_APPEND);
    const std::uint64_t size = file.size();
    const bool is_torn = size > 0 && file.read_at(size - 1, 1) != "\n";
    file.write(fmt::format("{}{}{}\t{}\t.\n", is_torn ? "\n" : "", line_start, run,
                           base::trim(proctable::to_compact(table))));
  } catch (const base::Error& error) {
    warn_of_lost_table(error);
  }
}

void keep_table(const std::filesystem::path& folder, const std::string& run,
                const Outcome& outcome) {
  try {
    if (const auto table = table_of(outcome)) keep_table(folder, run, *table);
  } catch (const base::Error& error) {
    warn_of_lost_table(error);
  }
}

KeptTable kept_table(const std::filesystem::path& folder, const std::string& run) {
  const auto files = table_files(folder);
  std::vector<std::string> names;
  TableLine chosen;
  for (const std::filesystem::path& file : files) {
    const bool needs_scale = files.size() > 1 && file != folder / kept_tables_name;
    const std::string prefix = needs_scale ? file.parent_path().filename().string() + "/" : "";
    for_each_table(file, [&](TableLine line) {
      line.run.insert(0, prefix);
      names.push_back(line.run);
      if (run == "last" || run == line.run) chosen = std::move(line);
    });
  }
  if (names.empty()) {
    throw base::usage_error(folder.string() + " holds no process table, and nothing runs there",
                            "name the folder of a comparison or of `assay run --out`; a run in "
                            "which a rank never started leaves no table");
  }
  if (chosen.place.empty()) {
    throw base::usage_error(fmt::format("{} holds no run named '{}'", folder.string(), run),
                            "give --run one of: " + some_of(names));
  }
  return {chosen.run, names.size() - 1, proctable::read_table(chosen.text, chosen.place)};
}

}  // namespace assay::launch

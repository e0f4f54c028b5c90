#include "node/probe/kernel_files.hpp"

#include <algorithm>

#include "base/command.hpp"
#include "base/text.hpp"

namespace assay::node {

std::string_view value_of(std::string_view text, std::string_view key) {
  for (std::string_view line : base::split(text, '\n')) {
    if (!line.starts_with(key)) continue;
    line.remove_prefix(key.size());
    if (line.find_first_of(": \t") != 0) continue;
    line = base::trim(line);
    return line.starts_with(':') ? base::trim(line.substr(1)) : line;
  }
  return {};
}

std::uint64_t number_in(std::string_view text) {
  return base::to_number<std::uint64_t>(base::trim(text)).value_or(0);
}

std::vector<std::filesystem::path> entries_starting(const std::filesystem::path& folder,
                                                    std::string_view start) {
  std::vector<std::filesystem::path> paths;
  std::error_code fault;
  for (std::filesystem::directory_iterator entry(folder, fault), end; !fault && entry != end;
       entry.increment(fault)) {
    if (entry->path().filename().native().starts_with(start)) paths.push_back(entry->path());
  }
  return paths;
}

std::vector<int> numbered_entries(const std::filesystem::path& folder) {
  std::vector<int> numbers;
  for (const auto& path : entries_starting(folder, "")) {
    if (const auto number = base::to_number<int>(path.filename().native()))
      numbers.push_back(*number);
  }
  std::ranges::sort(numbers);
  return numbers;
}

std::filesystem::path sysfs_folder() { return base::variable("ASSAY_SYSFS").value_or("/sys"); }

bool is_mps_server(std::string_view name) { return name.starts_with("nvidia-cuda-mps"); }

std::string describe_process(int pid, const std::string& name) {
  std::string shown = base::printable(name);
  std::ranges::replace(shown, '\n', ' ');
  return "process " + std::to_string(pid) + (shown.empty() ? "" : " (" + shown + ")");
}

}  // namespace assay::node

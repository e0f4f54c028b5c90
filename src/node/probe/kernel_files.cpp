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

std::vector<int> numbered_entries(const std::filesystem::path& folder) {
  std::vector<int> numbers;
  std::error_code fault;
  for (std::filesystem::directory_iterator entry(folder, fault), end; !fault && entry != end;
       entry.increment(fault)) {
    if (const auto number = base::to_number<int>(entry->path().filename().native())) {
      numbers.push_back(*number);
    }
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

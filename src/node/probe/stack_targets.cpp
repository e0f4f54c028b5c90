#include <fcntl.h>

#include <algorithm>
#include <map>

#include <fmt/format.h>

#include "base/command.hpp"
#include "base/file.hpp"
#include "base/process_list.hpp"
#include "base/text.hpp"
#include "node/probe/stack_exchange.hpp"

// `targets` has a line `RANK PID START_TICKS` for each rank, host by host. So that a node need read
// only its own, `hosts` has a line `NAME OFFSET LENGTH` for each.
namespace assay::node {
namespace {

struct HostPart {
  std::string_view name;
  std::uint64_t offset = 0;
  std::size_t length = 0;
};

std::string_view without_domain(std::string_view host) { return host.substr(0, host.find('.')); }

std::vector<StackTarget> targets_in(const base::File& file, const HostPart& part) {
  const std::string text =
      file.read_at(part.offset, std::min<std::uint64_t>(part.length, file.size()));
  std::vector<StackTarget> targets;
  for (const std::string_view line : base::split(text, '\n')) {
    const auto fields = base::words(line);
    if (fields.size() != 3) continue;
    const auto rank = base::to_number<int>(fields[0]);
    const auto pid = base::to_number<pid_t>(fields[1]);
    const auto ticks = base::to_number<std::uint64_t>(fields[2]);
    if (rank && pid && ticks) targets.push_back({*rank, std::string(part.name), *pid, *ticks});
  }
  return targets;
}

bool runs_here(const StackTarget& target) {
  const auto process = base::process_info(target.pid);
  return process && process->start_ticks == target.start_ticks;
}

}  // namespace

std::vector<std::string> ask_for_stacks(const std::vector<StackTarget>& targets,
                                        const std::filesystem::path& folder) {
  std::map<std::string_view, std::string> by_host;
  for (const StackTarget& target : targets) {
    by_host[target.host] += fmt::format("{} {} {}\n", target.rank, target.pid, target.start_ticks);
  }
  std::string index;
  std::string lines;
  for (const auto& [host, part] : by_host) {
    index += fmt::format("{} {} {}\n", host, lines.size(), part.size());
    lines += part;
  }
  base::make_folder(folder);
  base::replace_file(folder / "targets", lines);
  base::replace_file(folder / "hosts", index);
  return {base::helper_program("assay-stacks"), "--sample", std::filesystem::absolute(folder)};
}

std::vector<StackTarget> own_targets(const std::filesystem::path& folder, const std::string& node) {
  const std::string index = base::read_file(folder / "hosts", std::size_t{64} << 20);
  const base::File file(folder / "targets", O_RDONLY);
  std::vector<HostPart> parts;
  for (const std::string_view line : base::split(index, '\n')) {
    const auto fields = base::words(line);
    if (fields.size() != 3) continue;
    parts.push_back({fields[0], base::to_number<std::uint64_t>(fields[1]).value_or(0),
                     base::to_number<std::size_t>(fields[2]).value_or(0)});
  }
  const std::string host = base::host_name();
  for (const std::string& name : {node, host, std::string(without_domain(host))}) {
    const auto part = std::ranges::find(parts, name, &HostPart::name);
    if (part != parts.end()) return targets_in(file, *part);
  }
  // Under an alias, the node is known by its processes, if they point to one name alone.
  std::vector<StackTarget> found;
  for (const HostPart& part : parts) {
    std::vector<StackTarget> targets = targets_in(file, part);
    if (std::ranges::none_of(targets, runs_here)) continue;
    if (!found.empty()) return {};
    found = std::move(targets);
  }
  return found;
}

}  // namespace assay::node

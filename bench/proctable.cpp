// usage: proctable NODES RANKS_PER_NODE block|cyclic LARGEST_PID_STEP
// Prints the bytes of a synthetic table in the compact form and in Flux's, then the CPU seconds
// that each takes from text to an MPIR table.
#include <ctime>
#include <random>
#include <stdexcept>
#include <string>
#include <vector>

#include <fmt/format.h>

#include "proctable/formats.hpp"
#include "proctable/mpir_table.hpp"

namespace {

using assay::proctable::Format;
using assay::proctable::Process;

struct MpirEntry {
  const char* host_name;
  const char* executable_name;
  int pid;
};

std::vector<Process> launch_on(const std::vector<std::string>& hosts, int per_node, bool cyclic,
                               unsigned largest_step) {
  const auto nodes = static_cast<int>(hosts.size());
  std::mt19937 random(1);
  std::vector<Process> processes(hosts.size() * static_cast<std::size_t>(per_node));
  for (int node = 0; node < nodes; ++node) {
    auto pid = static_cast<int>(1000 + random() % 4'000'000);
    for (int local = 0; local < per_node; ++local) {
      const int rank = cyclic ? local * nodes + node : node * per_node + local;
      processes[static_cast<std::size_t>(rank)] = {rank, hosts[static_cast<std::size_t>(node)],
                                                   local, pid, "/home/user/bin/app"};
      pid += static_cast<int>(1 + random() % largest_step);
    }
  }
  return processes;
}

double seconds_to_expand(const std::string& text, const std::vector<Process>& truth) {
  const std::clock_t start = std::clock();
  const auto table = assay::proctable::read_table(text, "the benchmark");
  const auto entries = assay::proctable::mpir_table<MpirEntry>(table);
  const double taken = static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
  for (const Process& row : truth) {
    const MpirEntry& entry = entries.at(static_cast<std::size_t>(row.rank));
    if (entry.host_name != row.host || entry.executable_name != row.executable ||
        entry.pid != row.pid) {
      throw std::runtime_error(fmt::format("rank {} came back wrong", row.rank));
    }
  }
  return taken;
}

}  // namespace

int main(int argc, char** argv) try {
  const std::vector<std::string> words(argv + 1, argv + argc);
  std::vector<std::string> hosts(std::stoul(words.at(0)));
  for (std::size_t i = 0; i < hosts.size(); ++i) hosts[i] = fmt::format("node{}", i + 1);
  const auto truth = launch_on(hosts, std::stoi(words.at(1)), words.at(2) == "cyclic",
                               static_cast<unsigned>(std::stoul(words.at(3))));
  const auto table = assay::proctable::Table::of(truth);
  const std::string compact = to_compact(table);
  std::string flux;
  write_table(table, Format::flux, {}, [&](std::string_view piece) { flux += piece; });
  const double ours = seconds_to_expand(compact, truth);
  fmt::print("{} {} {} {}\n", compact.size(), flux.size(), ours, seconds_to_expand(flux, truth));
  return 0;
} catch (const std::exception& error) {
  fmt::print(stderr, "proctable: {}\n", error.what());
  return 1;
}

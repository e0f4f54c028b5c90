// usage: trace write raw|text TASKS FILE, or trace read TASKS FILE
// Reading puts a synthetic trace through the reader and the gate, with every task an endpoint task
// that the gate must remember by name. It prints its CPU seconds and peak megabytes.
#include <sys/resource.h>

#include <ctime>
#include <fstream>
#include <stdexcept>
#include <string>
#include <vector>

#include <fmt/chrono.h>
#include <fmt/format.h>

#include "workflow/trace/endpoint.hpp"

namespace {

constexpr std::time_t first_second = 1786167741;

// Ten tasks are submitted a second, and each takes 112 s.
void write_tasks(bool raw, int tasks, const std::string& path) {
  std::ofstream file(path);
  file << "task_id\thash\tnative_id\tname\tstatus\texit\tsubmit\tduration\trealtime\t%cpu\t"
          "peak_rss\tpeak_vmem\trchar\twchar"
       << (raw ? "\tprocess\tstart\tcomplete\tcpus\tattempt\n" : "\n");
  for (int task = 0; task < tasks; ++task) {
    const std::time_t second = first_second + task / 10;
    file << fmt::format("{0}\t2e/{0:06x}\t{1}\tALIGN:MERGE (sample_{0})\tCOMPLETED\t0\t", task,
                        20804810 + task);
    file << (raw ? fmt::format("{}000\t112000\t109508\t95.4\t480817152\t559144960\t1052309411\t"
                               "306868729\tALIGN:MERGE\t{}000\t{}000\t2\t1\n",
                               second, second + 2, second + 112)
                 : fmt::format("{:%Y-%m-%d %H:%M:%S}.000\t1m 52s\t1m 49s\t95.4%\t458.5 MB\t"
                               "533.2 MB\t1003.6 MB\t292.7 MB\n",
                               fmt::gmtime(second)));
  }
}

void read_tasks(int tasks, const std::string& path) {
  using namespace assay::workflow;
  const Endpoint endpoint{"ALIGN:MERGE", tasks, "ALIGN:.*", "", {"name", "UTC"}};
  Gate gate(endpoint);
  read_trace(path, endpoint.trace, [&gate](const Task& task) { gate.take(task); });
  const std::time_t last = first_second + (tasks - 1) / 10 + 112;
  if (!gate.faults().empty() || gate.state().time != static_cast<double>(last)) {
    throw std::logic_error("the trace was misread");
  }
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  fmt::print("{} {}\n", static_cast<double>(std::clock()) / CLOCKS_PER_SEC,
             static_cast<double>(usage.ru_maxrss) * 1024 / 1e6);
}

}  // namespace

int main(int argc, char** argv) try {
  const std::vector<std::string> words(argv + 1, argv + argc);
  if (words.at(0) == "write") {
    write_tasks(words.at(1) == "raw", std::stoi(words.at(2)), words.at(3));
  } else {
    read_tasks(std::stoi(words.at(1)), words.at(2));
  }
} catch (const std::exception& error) {
  fmt::print(stderr, "error: {}\n", error.what());
  return 1;
}

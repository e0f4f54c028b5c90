#include <cstdio>
#include <exception>

#include <nlohmann/json.hpp>

#include "base/command.hpp"
#include "node/topology.hpp"

// Prints one line of JSON about the node that it runs on.
int main() {
  using namespace assay;
  try {
    nlohmann::json answer{{"host", base::host_name()}, {"cores", nlohmann::json::array()}};
    for (const base::IdSet& core : node::usable_cores())
      answer["cores"].push_back(core.to_string());
    std::puts(answer.dump().c_str());
    return 0;
  } catch (const std::exception& fault) {
    std::fprintf(stderr, "assay-node: %s\n", fault.what());
    return 1;
  }
}

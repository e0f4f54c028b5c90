#include "launch/local_node.hpp"

#include <nlohmann/json.hpp>

#include "base/supervise.hpp"

namespace assay::launch {

placement::NodeShape local_node() {
  const base::Captured helper = base::capture({.argv = {base::helper_program("assay-node")}});
  if (!helper.ending.succeeded()) {
    throw base::Error(base::Exit::failed, "cannot learn this machine's cores: " + helper.err,
                      "check that hwloc works here, with lstopo");
  }
  const auto answer = nlohmann::json::parse(helper.out);
  placement::NodeShape node{.host = answer.at("host")};
  for (const std::string core : answer.at("cores")) {
    node.cores.push_back(base::IdSet::parse(core).value());
  }
  return node;
}

}  // namespace assay::launch

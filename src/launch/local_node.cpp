#include "launch/local_node.hpp"

#include "base/supervise.hpp"
#include "base/text.hpp"
#include "node/probe/probe.hpp"

namespace assay::launch {

placement::NodeShape local_node(bool gpus) {
  node::Question question{.topology = true};
  question.gpus = gpus;
  base::Command command{.argv = {base::helper_program("assay-node")}};
  base::append(command.argv, node::to_arguments(question));
  const base::Captured helper = base::capture(command);
  const auto answers = node::parse_answers(helper.out);
  if (!helper.ending.succeeded() || answers.empty()) {
    throw base::Error(base::Exit::failed, "cannot learn this machine's cores: " + helper.err,
                      "check that hwloc works here, with lstopo");
  }
  return answers.begin()->second.shape;
}

}  // namespace assay::launch

#pragma once

#include "node/probe/probe.hpp"
#include "support/assay.hpp"
#include "support/fake_nvml.hpp"

namespace assay::test {

/// `variables` over `drivers`, and no visibility list of whoever runs the tests.
inline base::Command with_gpus(const Words& argv, const base::Variables& drivers,
                               base::Variables variables = {}) {
  variables.insert(drivers.begin(), drivers.end());
  for (const char* name : {"CUDA_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES",
                           "GPU_DEVICE_ORDINAL", "ZE_AFFINITY_MASK", "ZE_FLAT_DEVICE_HIERARCHY"}) {
    variables.emplace(name, std::nullopt);
  }
  // Nor a GPU of this machine's: with no folder, the stand-in library says that there is no driver.
  variables.emplace("LD_LIBRARY_PATH", FakeNvml(0).variables().at("LD_LIBRARY_PATH"));
  variables.emplace("ASSAY_SYSFS", "/dev/null/none");
  return {argv, variables};
}

inline const Words node_program{ASSAY_BUILD_DIR "/libexec/assay/assay-node", "--name=n"};

inline node::Answer gpu_answer(const node::Question& question, const base::Variables& drivers,
                               const base::Variables& variables = {}) {
  const Reply reply =
      reply_of(with_gpus(node_program + to_arguments(question), drivers, variables));
  EXPECT_EQ(reply.err, "");
  return node::parse_answers(reply.out).at("n");
}

inline placement::NodeShape shape_with(const base::Variables& drivers,
                                       const base::Variables& variables = {}) {
  return gpu_answer({.topology = true, .gpus = true}, drivers, variables).shape;
}

/// "amd: 0 1".
inline std::string entries_of(const placement::NodeShape& shape) {
  if (shape.gpus.empty()) return "none";
  std::string text(placement::vendor_names.at(static_cast<std::size_t>(shape.gpus[0].vendor)));
  text += ':';
  for (const placement::Gpu& gpu : shape.gpus) text += " " + gpu.entry;
  return text;
}

}  // namespace assay::test

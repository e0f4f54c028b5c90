#include <gtest/gtest.h>

#include "support/temp_dir.hpp"
#include "workflow/steps/seal.hpp"

namespace assay::workflow::steps {
namespace {

TEST(PipelineSource, AFolderIsKnownByItsScriptsAndNotByItsPath) {
  const test::TempDir dir;
  const auto hash = [&](const std::string& folder) {
    Campaign campaign;
    campaign.pipeline.source = dir / folder;
    return std::get<std::string>(hash_pipeline_files(campaign).at("pipeline"));
  };
  for (const std::string folder : {"here", "there"}) {
    dir.write(folder + "/main.nf", "workflow {}");
    dir.write(folder + "/modules/align.nf", "process ALIGN {}");
  }
  dir.write("there/work/ab/copy.nf", "a task's");
  dir.write("there/notes.txt", "no script");
  EXPECT_EQ(hash("here"), hash("there"));
  dir.write("there/modules/align.nf", "process ALIGN { cpus 2 }");
  EXPECT_NE(hash("here"), hash("there"));
}

}  // namespace
}  // namespace assay::workflow::steps

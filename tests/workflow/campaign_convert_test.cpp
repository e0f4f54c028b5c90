#include <gmock/gmock.h>

#include "base/file.hpp"
#include "support/temp_dir.hpp"
#include "support/thrown.hpp"
#include "workflow/campaign/campaign.hpp"
#include "workflow/campaign/convert.hpp"
#include "workflow/job/tuning.hpp"

namespace assay::workflow {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class Convert : public testing::Test {
 public:
  const std::string folder = ASSAY_SOURCE_DIR "/tests/data/workflow/wftune/";
  test::TempDir dir;

  Conversion with(const std::string& more) const {
    return convert_wftune(dir.write("c.env", base::read_file(folder + "controller.env") +
                                                 "WMSbench_PIPELINE_ENV_FILE='" + folder +
                                                 "pipeline.env'\n" + more + "\n"),
                          {});
  }
};

TEST_F(Convert, BothFilesBecomeOneValidCampaign) {
  const Conversion result = with("");
  ASSERT_THAT(result.to_do, testing::IsEmpty());
  EXPECT_THAT(result.dropped, ElementsAre("WMSbench_PYTHON"));
  const Campaign campaign = parse_campaign(result.toml, "c.toml");
  EXPECT_EQ(campaign.account, "benchmarks");
  EXPECT_EQ(campaign.pipeline_root, "/srv/align/runs");
  EXPECT_EQ(campaign.pipeline.source, "/srv/align/main.nf");
  EXPECT_EQ(campaign.pipeline.setup,
            ". /etc/profile.d/lmod.sh\nmodule load java/17 nextflow/24.10");
  EXPECT_EQ(campaign.endpoint.allowed, R"(ALIGN:\w+$)");
  EXPECT_EQ(campaign.timing.settle.count(), 45);
  EXPECT_EQ(campaign.timing.stop_wait.count(), 600);
  ASSERT_EQ(campaign.backends.size(), 5);
  for (const auto& [backend, setting] : campaign.backends) {
    EXPECT_EQ(test::thrown([&, name = backend] { Tuning(campaign, name); }), "");
  }
  const BackendSetting& local = campaign.backends.at(Backend::local);
  EXPECT_EQ(local.place.partition, "fat");
  EXPECT_EQ(local.place.constraint, "");
  EXPECT_EQ(local.tuning.at("memory-mib"), "2048");
  EXPECT_THAT(local.sbatch_arguments,
              ElementsAre("--time=08:30:00", "--comment=two words", "--mem=0"));
}

TEST_F(Convert, NothingIsRunAndWhatOnlyAShellKnowsBlocksTheFile) {
  const std::string touch = "touch " + (dir / "ran").string();
  for (const std::string& line :
       {"WMSbench_QOS=$(" + touch + ")", "WMSbench_QOS=\"`" + touch + "`\"",
        "if " + touch + "; then WMSbench_QOS=a; else WMSbench_QOS=b; fi",
        std::string("WMSbench_QOS=$HOME"), std::string("x=~/a; WMSbench_QOS=$x"),
        std::string("WMSbench_QOS=FILL_IN")}) {
    const Conversion result = with(line);
    EXPECT_THAT(result.to_do, ElementsAre(HasSubstr("c.env:31: WMSbench_QOS"))) << line;
    EXPECT_THAT(test::thrown([&] { parse_campaign(result.toml, "c"); }), HasSubstr("to-do"));
  }
  for (const std::string& line : {touch, "A=1 " + touch, "A=1 && " + touch, ". " + touch}) {
    EXPECT_THAT(test::thrown([&] { with(line); }), HasSubstr("is not an assignment")) << line;
  }
  EXPECT_FALSE(std::filesystem::exists(dir / "ran"));
}

TEST_F(Convert, WhatIsMissingOrForbiddenBecomesAThingToDo) {
  EXPECT_THAT(with("WMSbench_SBATCH_FLUX_ARGS=(--wait)").to_do, ElementsAre(HasSubstr("--wait")));
  EXPECT_THAT(with("WMSbench_ENDPOINT_EXPECTED_TASKS=").to_do, ElementsAre(HasSubstr("expected")));
  EXPECT_THAT(with("WMSbench_PIPELINE_ENV_FILE=").to_do, ElementsAre(HasSubstr("--pipeline")));
  EXPECT_THAT(with("WMSbench_WMS=snakemake").to_do, ElementsAre(HasSubstr("to a rule")));
}

TEST_F(Convert, BrokenShellIsRefusedWithItsLine) {
  for (const char* line : {"A='x", "A=\"x", "A=(x", "A=$(x", "if x; then"}) {
    EXPECT_THAT(test::thrown([&] { with(line); }), HasSubstr("c.env:31: ")) << line;
  }
  std::string doubling = "A=x";
  for (int step = 0; step < 30; ++step) doubling += " A=$A$A";
  EXPECT_THAT(test::thrown([&] { with(doubling); }), HasSubstr("limit of 1 MiB"));
}

TEST_F(Convert, QuotesAndEscapesMeanWhatTheyDoInBash) {
  ShellSettings settings;
  read_assignments(R"(E= A=a\ b'$c'"\$\d'"x#y\
z B="${E:-f}$" C=("$A" '' d) C+=(e) D=1 D+=2)",
                   "f", settings);
  EXPECT_THAT(settings["A"].words, ElementsAre(R"(a b$c$\d'x#yz)"));
  EXPECT_THAT(settings["C"].words, ElementsAre(settings["A"].words[0], "", "d", "e"));
  EXPECT_THAT(settings["D"].words, ElementsAre("12"));
  EXPECT_THAT(settings["B"].words, ElementsAre("f$"));
}

}  // namespace
}  // namespace assay::workflow

#include <gmock/gmock.h>

#include "support/thrown.hpp"
#include "workflow/job/invocation.hpp"
#include "workflow/job/job.hpp"
#include "workflow/job_campaign.hpp"

namespace assay::workflow {
namespace {

using test::job_campaign;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsSupersetOf;
using testing::Not;

std::string job_refusal(const std::string& manager, const std::string& backends,
                        const std::string& pipeline = "") {
  return test::thrown([&] { job_campaign(manager, backends, pipeline); });
}

TEST(JobSettings, AnUnknownKeyIsRefusedWithTheFile) {
  EXPECT_EQ(job_refusal("nextflow", "[backend.native]\n[backend.flux]\nnode = 2"),
            "2: /srv/c.toml: back end flux has no setting 'node' under nextflow | "
            "did you mean nodes?");
  EXPECT_THAT(job_refusal("nextflow", "[backend.native]\nworkers = 2"), HasSubstr("no setting"));
  EXPECT_THAT(job_refusal("snakemake", "[backend.native]\nkill-batch-size = 2"),
              HasSubstr("no setting 'kill-batch-size' under snakemake"));
}

TEST(JobSettings, ABadValueIsRefusedWithWhatWasWanted) {
  for (const auto& [line, wanted] : {std::pair{"queue-size = 0", "whole number"},
                                     {"queue-size = '1; exit'", "whole number"},
                                     {"queue-size = 99999999999", "whole number"},
                                     {"poll-interval = 5", "a duration"},
                                     {"submit-rate-limit = '100'", "100/1m"},
                                     {"submit-rate-limit = '1/500ms'", "whole seconds"},
                                     {"array-size = 1", "from 2 to queue-size"},
                                     {"array-size = 101", "from 2 to queue-size"}}) {
    EXPECT_THAT(job_refusal("nextflow", std::string("[backend.jobarray]\n") + line),
                AllOf(testing::StartsWith("2: /srv/c.toml"), HasSubstr(wanted)))
        << line;
  }
}

TEST(JobSettings, ArgumentsThatUndoTheExecutorAreRefused) {
  for (const auto& [manager, word] : {std::pair{"nextflow", "-executor.queueSize=5"},
                                      {"nextflow", "-qs"},
                                      {"snakemake", "-j4"},
                                      {"snakemake", "--quiet"},
                                      {"snakemake", "slurm_partition=other"}}) {
    EXPECT_THAT(
        job_refusal(manager, "[backend.native]", "arguments = ['" + std::string(word) + "']"),
        HasSubstr("may not set"))
        << word;
  }
}

TEST(JobSettings, NextflowGetsTheTuningInItsOwnUnits) {
  const Invocation call = invocation_of(job_campaign("nextflow", R"([backend.jobarray]
qos = "fast"
array-size = 20
array-processes = 'ALIGN:\w+'
poll-interval = "1.5s"
submit-rate-limit = "100/1min")"),
                                        Backend::jobarray);
  EXPECT_THAT(call.files.at("assay.config"),
              AllOf(HasSubstr("executor = 'slurm'"), HasSubstr("queueSize = 100\n"),
                    HasSubstr("pollInterval = '1500ms'"), HasSubstr("submitRateLimit = '100/60s'"),
                    HasSubstr("withName: 'ALIGN:\\\\w+' {\n    array = 20\n")));
  EXPECT_EQ(call.variables,
            (base::Variables{
                {"SBATCH_ACCOUNT", "lab"}, {"SBATCH_PARTITION", "main"}, {"SBATCH_QOS", "fast"}}));
}

TEST(JobSettings, TextIsNeverGroovy) {
  EXPECT_EQ(groovy_text("a'b\\'${c}\n1"), R"('a\'b\\\'${c}\0121')");
}

TEST(JobSettings, SnakemakeKeepsTheUsersDefaultResourcesBesideThePartition) {
  const Campaign campaign = job_campaign("snakemake", "[backend.jobarray]\narray-size = 20",
                                         "arguments = ['--default-resources', 'runtime=5']");
  const auto argv = invocation_of(campaign, Backend::jobarray).argv;
  EXPECT_THAT(argv, IsSupersetOf({"--executor=slurm", "--jobs=100", "--slurm-array-limit=20"}));
  EXPECT_THAT(std::vector(argv.end() - 3, argv.end()),
              ElementsAre("--default-resources", "slurm_partition='main'", "runtime=5"));
}

TEST(JobSettings, TheMainJobHasTheSizeOfItsBackEnd) {
  const Campaign campaign = job_campaign(
      "nextflow",
      "[backend.native]\ndriver-memory-mib = 900\n[backend.flux]\nnodes = 3\n[backend.local]");
  EXPECT_THAT(main_job_shape(campaign, Backend::native),
              ElementsAre("--nodes=1", "--ntasks=1", "--cpus-per-task=1", "--mem=900M"));
  EXPECT_THAT(main_job_shape(campaign, Backend::flux), IsSupersetOf({"--nodes=3", "--exclusive"}));
  EXPECT_THAT(main_job_shape(campaign, Backend::local), IsSupersetOf({"--nodes=1", "--exclusive"}));
}

TEST(JobSettings, IdentityFollowsTheSettingsAndNotTheirSpelling) {
  const auto identity = [](const std::string& line) {
    return backend_identity(job_campaign("nextflow", "[backend.hyperqueue]\n" + line),
                            Backend::hyperqueue);
  };
  EXPECT_EQ(identity(""), identity("poll-interval = '5000ms'"));
  for (const char* line : {"poll-interval = '6s'", "workers = 2", "driver-cpus = 2", "qos = 'a'"}) {
    EXPECT_NE(identity(""), identity(line)) << line;
  }
  EXPECT_THAT(identity("").at("executor settings"), Not(HasSubstr("/srv")));
}

}  // namespace
}  // namespace assay::workflow

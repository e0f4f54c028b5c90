#include <map>

#include "support/assay.hpp"

// Each reader of a user's file, against the ways in which editors save one.
namespace assay::test {
namespace {

struct SavedFile {
  std::string kind;
  std::string path;
  std::string sample;  ///< under tests/data; or, with a newline in it, the text itself
  Words command;
  base::Variables variables;
  std::string folder;  ///< under tests/data; copied first
  int status = 0;      ///< a refusal shows what was read, too
};

void PrintTo(const SavedFile& file, std::ostream* out) { *out << file.kind; }

const std::string saved_data = ASSAY_SOURCE_DIR "/tests/data/";

std::vector<SavedFile> saved_files() {
  const Words listing{"ps", "table", "--json"};
  const Words trace{"workflow", "trace", "trace", "--json"};
  const std::string fingerprint = "deps/cuda-sm100-lab/install/mesh/.assay-fingerprint";
  return {{"Experiment",
           "e.toml",
           "seed = 1\n[[arm]]\ncommand = '''\necho a\necho b'''\n[[arm]]\ncommand = 'echo c'\n",
           {"compare", "-f", "e.toml", "--dry-run"}},
          {"Site",
           "site.toml",
           "# A site\nseed = 1\nenv = 'FROM_SITE=1'\n",
           {"compare", "--site", "./site.toml", "--dry-run", "true", "true"}},
          {"FabricSite",
           "site.toml",
           "# A site\nfabric-min-nodes = 9\n",
           {"fabric", "plan", "--site", "./site.toml", "--system-nodes", "64", "--nodes", "8",
            "--json"}},
          {"App",
           "slab.toml",
           "frozen/app-1/slab.toml",
           {"scale", "slab.toml", "--mode", "strong", "--ranks", "1", "--launcher", "none", "--exe",
            "/bin/true", "--seed", "1", "--dry-run", "--json"}},
          {"Fingerprint",
           fingerprint,
           "frozen/fingerprint-1/" + fingerprint,
           {"deps", "status", "--json"},
           {{"ASSAY_DEPS_ROOT", "deps"}},
           "frozen/fingerprint-1",
           1},
          {"Campaign",
           "campaign.toml",
           "frozen/campaign-1/campaign.toml",
           {"workflow", "report", "campaign.toml", "--json"},
           {},
           "",
           2},
          {"Controller",
           "controller.env",
           "workflow/wftune/controller.env",
           {"workflow", "convert", "controller.env", "--pipeline", "pipeline.env"},
           {},
           "workflow/wftune"},
          {"PipelineSettings",
           "pipeline.env",
           "workflow/wftune/pipeline.env",
           {"workflow", "convert", "controller.env", "--pipeline", "pipeline.env"},
           {},
           "workflow/wftune"},
          {"CompactTable", "table", "frozen/proctable-1/table.txt", listing},
          {"JsonTable", "table", "frozen/proctable-1/table.json", listing},
          {"TsvTable", "table", "frozen/proctable-1/table.tsv", listing},
          {"Trace", "trace",
           "task_id\tname\tstatus\trchar\n1\tA\tFAILED\t1 KB\n2\tA\tCOMPLETED\t2 KB\n", trace},
          {"TraceWithScripts", "trace", "workflow/traces/commas-script-inside.txt", trace},
          {"Sdiag",
           "after.txt",
           "workflow/sdiag/after.txt",
           {"workflow", "rpc", "before.txt", "after.txt", "--user", "alice", "--json"},
           {},
           "workflow/sdiag"},
          {"BenchPlugin",
           "toy.sh",
           R"sh(bench_arms() { echo on off; }
bench_arm_cmd() { echo "-x ARM=$1 true"; }
bench_ldpath() { echo /toy/lib; }
bench_ppn() { echo 1; }
bench_expect() { echo 1; }
bench_sample_grep() { echo took; }
)sh",
           {"compare", "--from-env", "--dry-run", "--seed", "1", "--launcher", "none"},
           {{"CLUSTER", "local"}, {"PLUGIN", "./toy.sh"}, {"N", "1"}, {"BIND", "none"}}}};
}

// Of ASCII text.
std::map<std::string, std::string> ways_to_save(const std::string& text) {
  std::map<std::string, std::string> ways{{"a byte order mark", "\xef\xbb\xbf" + text},
                                          {"no final newline", text.substr(0, text.size() - 1)},
                                          {"UTF-16", "\xff\xfe"}};
  for (const char letter : text) {
    ways["CRLF"] += letter == '\n' ? "\r\n" : std::string(1, letter);
    ways["CR"] += letter == '\n' ? '\r' : letter;
    ways["UTF-16"] += {letter, '\0'};
  }
  return ways;
}

class SavedFiles : public AssayTest, public testing::WithParamInterface<SavedFile> {};

TEST_P(SavedFiles, GiveTheSameResult) {
  const SavedFile& file = GetParam();
  variables = file.variables;
  if (!file.folder.empty())
    std::filesystem::copy(saved_data + file.folder, dir.path(),
                          std::filesystem::copy_options::recursive);
  const std::string text =
      file.sample.ends_with('\n') ? file.sample : base::read_file(saved_data + file.sample);
  dir.write(file.path, text);
  const Reply plain = assay(file.command);
  ASSERT_EQ(plain.status, file.status) << plain.err;
  dir.write(file.path, "");
  ASSERT_NE(assay(file.command).out, plain.out) << "the result does not depend on the file";
  for (const auto& [way, bytes] : ways_to_save(text)) {
    dir.write(file.path, bytes);
    const Reply reply = assay(file.command);
    if (file.kind == "TraceWithScripts" && way == "no final newline") {
      // Its last value may have been cut short.
      EXPECT_THAT(reply.err, testing::HasSubstr("the last row"));
      continue;
    }
    EXPECT_EQ(reply.out, plain.out) << "with " << way << ": " << reply.err;
  }
}

INSTANTIATE_TEST_SUITE_P(Of, SavedFiles, testing::ValuesIn(saved_files()),
                         [](const auto& test) { return test.param.kind; });

}  // namespace
}  // namespace assay::test

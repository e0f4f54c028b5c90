#include "support/assay.hpp"

namespace assay::test {
namespace {

struct Staleness {
  std::string given;  ///< shell lines, before the first start and between the two
  std::string change;
  Words arm;         ///< flags, and the command of the second arm
  std::string says;  ///< at the second start
};

class StaleResults : public AssayTest {
 public:
  const Words gate{"--fail-if", "regression"};

  Reply start(Words arm, int pairs) const {
    arm.insert(arm.end() - 1, "echo t=150");
    return compare(printed(Words{"--target", std::to_string(pairs)} + arm));
  }

  void given(const std::string& line) const {
    const Reply reply = shell(line);
    EXPECT_EQ(reply.status, 0) << line << reply.err;
  }

  void expect_second_start(const std::vector<Staleness>& cases, bool anew) const {
    for (const auto& [before, change, arm, says] : cases) {
      given("rm -rf ./*; " + before);
      const Reply first = start(arm, 12);
      EXPECT_EQ(journal_records("pair"), 12) << before << first.err;
      given(change);
      const Reply second = start(arm, 13);
      EXPECT_EQ(journal_records("pair"), 13) << before << second.err;
      EXPECT_EQ(exists("out.old-1"), anew) << before << second.err;
      EXPECT_THAT(second.err, testing::HasSubstr(says)) << before;
    }
  }

  bool build(const std::string& source, const std::string& flags) const {
    dir.write("main.c", source);
    return shell("cc main.c " + flags).status == 0;
  }
};

const std::string calls_inner = "echo 'bash inner' >app; echo 'echo t=100' >inner";
const std::string edits_inner = "echo 'echo t=300' >inner";
const std::string prints_deck = R"(#include <stdio.h>
int main(void) {
  char line[99];
  FILE* deck = fopen("deck", "r");
  fputs(fgets(line, 99, deck), stdout);
  return fclose(deck);
})";

TEST_F(StaleResults, AGateJudgesTheCalledScriptAsItIsNow) {
  for (const int more : {0, 10}) {
    given("rm -rf ./*; " + calls_inner);
    EXPECT_EQ(start(gate + Words{"bash app"}, 30).status, 0);
    given(edits_inner);
    const Reply reply = start(gate + Words{"bash app"}, 30 + more);
    EXPECT_EQ(reply.status, 3);
    EXPECT_THAT(reply.err, testing::HasSubstr("/inner has changed"));
    EXPECT_EQ(reply.primary()["pairs"], 30 + more);
    EXPECT_NEAR(reply.primary()["ratio"].get<double>(), 2, 1e-9);
  }
}

TEST_F(StaleResults, WhateverTheRunsReadStartsAnewWhenItChanges) {
  const std::string changed = "/inner has changed";
  const std::string data = "mkdir data; echo t=1 >data/x; ";
  expect_second_start(
      {
          {calls_inner, edits_inner, {"--ranks", "1", "--launcher", "none", "bash app"}, changed},
          {calls_inner, edits_inner, {"--warmup", "0", "bash app"}, changed},
          {calls_inner, edits_inner, {"env -i /bin/bash app"}, changed},
          {calls_inner, edits_inner, {"LD_PRELOAD=libm.so.6 bash app"}, changed},
          {calls_inner, edits_inner, {"--prepare", "cp inner copy", "sh copy"}, changed},
          {calls_inner, edits_inner, {"--prepare", "touch inner", "bash app"}, changed},
          {"mkdir v1 v2; echo t=1 >v1/x; echo t=2 >v2/x; ln -s v1 now; echo 'cat now/x' >app",
           "ln -sfn v2 now",
           {"sh app"},
           "/now/x has changed"},
          {"echo 'test -f local && . ./local; echo t=1' >app",
           "echo : >local",
           {"sh app"},
           "/local is new"},
          {data + "echo 'cat data/*' >app", "echo t=2 >data/y", {"sh app"}, "list of files in"},
          {"echo t=1 >a.dat", "echo t=2 >b.dat", {"cat *.dat"}, "list of files in"},
          {data + "echo 'echo t=1' >app",
           "echo 2 >data/x",
           {"sh app --in=data/"},
           "/data/x has changed"},
          {"echo 1 >n",
           "echo 2 >n",
           {"--setup", "export SIZE=$(cat n)", "echo t=1"},
           "variable SIZE"},
      },
      true);
}

TEST_F(StaleResults, AnImportedPythonModuleIsAnInputEvenWhenCached) {
  if (shell("python3 -c pass").status != 0) GTEST_SKIP() << "python3 is not installed";
  const std::string cached =
      "echo 'import part' >app.py; echo 'print(\"t=1\")' >part.py; python3 app.py";
  expect_second_start(
      {{cached, "echo 'print(\"t=22\")' >part.py", {"python3 app.py"}, "/part.py has changed"}},
      true);
  expect_second_start(
      {{cached, "echo 1 | tee other.py >notes.txt", gate + Words{"python3 app.py"}}}, false);
}

TEST_F(StaleResults, ALibraryThatIsLoadedLateIsAnInput) {
  if (!build("int part;", "-shared -fPIC -o part.so")) GTEST_SKIP() << "cc is not installed";
  ASSERT_TRUE(
      build("#include <dlfcn.h>\n#include <stdio.h>\n"
            "int main(void) { puts(\"t=1\"); return dlclose(dlopen(\"./part.so\", RTLD_NOW)); }",
            "-ldl -o app"));
  start({"./app"}, 1);
  build("int part = 2;", "-shared -fPIC -o part.so");
  EXPECT_THAT(start({"./app"}, 2).err, testing::HasSubstr("/part.so has changed"));
}

TEST_F(StaleResults, SanitizedAndStaticProgramsRunAndTheirDecksCount) {
  for (const std::string flag : {"-fsanitize=address", "-static"}) {
    given("rm -rf ./*; echo t=1 >deck");
    if (!build(prints_deck, flag + " -o app") || shell("./app").status != 0) continue;
    EXPECT_THAT(start({"./app"}, 1).err, testing::Not(testing::HasSubstr("failed")));
    given("echo 1 >notes.txt");
    EXPECT_THAT(start({"./app"}, 2).err, testing::HasSubstr("resuming"));
    EXPECT_THAT(start(gate + Words{"./app"}, 12).err,
                testing::HasSubstr(flag == "-static" ? "static program" : "resuming"));
    given("echo t=2 >deck");
    EXPECT_THAT(start({"./app"}, 4).err, testing::HasSubstr("/deck has changed"));
  }
}

TEST_F(StaleResults, AGateMeasuresAnewWhatMayHaveChanged) {
  const std::string flagged = "echo 'test -e slow && echo t=2 || echo t=1' >app";
  expect_second_start(
      {{calls_inner, ":", gate + Words{"--warmup", "0", "bash app"}, "there was no warm-up"},
       {flagged, "touch slow", gate + Words{"sh app"}, "/slow is new"}},
      true);
}

TEST_F(StaleResults, WhatAHookEditsOrOnlyAsksTheDateOfIsAnInput) {
  const std::string deck = "printf 't=1\\nsteps=1\\n' >deck; echo 'grep t= deck' >app";
  const std::string edit = "sed -i s/steps=.*/steps=9/ deck";
  const std::string change = "sed -i s/t=1/t=2/ deck";
  expect_second_start({{deck, change, {"--prepare", edit, "grep t= deck"}, "/deck has changed"},
                       {deck, change, {"--prepare", edit, "sh app"}, "/deck has changed"},
                       {"echo t=1 >source; cp source built",
                        "echo t=2 >source",
                        {"--prepare", "test ! source -nt built || cp source built", "cat built"},
                        "/source has changed"}},
                      true);
  expect_second_start({{deck, ":", gate + Words{"--prepare", edit, "grep t= deck"}}}, false);
}

TEST_F(StaleResults, FewerCpusOrGpusAndAnotherLimitStartAnew) {
  const std::string line =
      base::quote(assay_program) + " compare --out out --target 2 'sleep 0' 'sleep 0.01'";
  for (const auto& [before, after, says] :
       {std::tuple{"ulimit -Ss 4096;", "ulimit -Ss 2048;", "the stack limit has changed"},
        {"CUDA_VISIBLE_DEVICES=0", "CUDA_VISIBLE_DEVICES=", "visible GPUs has changed"},
        {"CUDA_VISIBLE_DEVICES=0", "CUDA_VISIBLE_DEVICES=1", "nothing ran"}}) {
    given("rm -rf out*; " + std::string(before) + " " + line);
    EXPECT_THAT(shell(after + (" " + line)).err, testing::HasSubstr(says));
  }
  if (shell("nproc").out == "1\n") GTEST_SKIP() << "this needs two cores";
  given("rm -rf out*; " + line);
  EXPECT_THAT(
      shell("taskset -c $(awk '/Cpus_allowed_list/ {print $2 + 0}' /proc/self/status) " + line).err,
      testing::HasSubstr("the number of CPUs has changed"));
}

TEST_F(StaleResults, UnrelatedFilesAndWhatTheRunsWriteKeepThePairs) {
  const std::string counter = "echo 0 >n; echo 'n=$(cat n); echo $((n+1)) >n; echo t=1' >app";
  expect_second_start(
      {
          {calls_inner + "; echo 1 >notes.txt", "echo 2 | tee notes.txt >slurm-9.out",
           gate + Words{"bash app"}},
          {calls_inner, "echo 2 >notes.txt", gate + Words{"bash app ."}},
          {calls_inner, "touch app inner", gate + Words{"bash app"}},
          {counter, "echo 9 >n", gate + Words{"sh app"}},
          {counter, ":", {"--warmup", "0", "sh app"}},
          {"echo 'echo >>runs; echo t=$(wc -l <runs)' >app", ":", gate + Words{"sh app"}},
          {"echo 'f=$(mktemp -p .); echo t=1 >$f; cat $f' >app", "rm tmp.*",
           gate + Words{"sh app"}},
          {"mkdir logs; echo 'date >$1/$$; echo t=1' >app", "rm logs/*",
           gate + Words{"sh app logs"}},
          {":", ":", gate + Words{"--prepare", "echo t=1$$ >deck", "cat deck"}},
      },
      false);
}

TEST_F(StaleResults, AVariableCountsUnlessItIsOneOfTheJobOrASecret) {
  dir.write("app", "echo t=${SYSTEM_SIZE:-1} $SLURM_ARRAY_JOB_ID");
  int pairs = 12;
  start({"sh app"}, pairs);
  for (const char* name :
       {"SLURM_ARRAY_JOB_ID", "SSH_CONNECTION", "TERM", "GITHUB_RUN_ID", "MY_API_TOKEN"}) {
    variables[name] = "4711zz";
    EXPECT_THAT(start(gate + Words{"sh app"}, ++pairs).err, testing::HasSubstr("resuming")) << name;
  }
  variables["NOBODY_READS_THIS"] = "4711";
  EXPECT_THAT(start({"sh app"}, ++pairs).err, testing::HasSubstr("resuming"));
  for (const std::string name : {"SYSTEM_SIZE", "OMP_NUM_THREADS"}) {
    variables[name] = "3";
    EXPECT_THAT(start({"sh app"}, 1).err,
                testing::HasSubstr("the variable " + name + " has changed"));
  }
  EXPECT_NE(shell("grep -e MY_API_TOKEN -e 4711zz out/journal.jsonl").status, 0);
}

TEST_F(StaleResults, ACalledScriptThatChangesMidwayStopsTheExperiment) {
  // With many files, they are not all looked at after each pair.
  for (const std::string files : {"1", "2000"}) {
    given("rm -rf ./*; " + calls_inner + "; mkdir data; cd data; seq " + files + " | xargs touch");
    const Words arm{"--cleanup", "echo >>runs; test $(wc -l <runs) != 8 || " + edits_inner,
                    "bash app data"};
    const Reply reply = start(arm, 4);
    EXPECT_EQ(reply.status, 1);
    EXPECT_THAT(reply.err, testing::HasSubstr("/inner changed during the experiment"));
    const bool is_mixed = journal_records("pair") > 2;
    given(calls_inner);
    EXPECT_THAT(start(arm, 5).err, testing::HasSubstr(is_mixed ? "starting anew" : "resuming"));
  }
}

TEST_F(StaleResults, LinksThatAHookSetsStandForTheirTargets) {
  given("mkdir v1 v2; echo t=1 >v1/x; echo t=2 >v2/x");
  const Words words = printed({"--prepare", "ln -sfn v1 now", "--prepare", "ln -sfn v2 now",
                               "--max-pairs", "2", "cat now/x", "cat now/x"});
  EXPECT_EQ(compare(words).status, 0);
  given("echo t=3 >v1/x");
  EXPECT_THAT(compare(words).err, testing::HasSubstr("/v1/x has changed"));
}

TEST_F(StaleResults, OnlyTheWarmUpIsWatched) {
  start({"echo \"$LD_PRELOAD$ASSAY_OPENED\" >>seen; echo t=1"}, 3);
  EXPECT_EQ(occurrences(dir.read("seen"), "assay-opened"), 1);
  EXPECT_FALSE(exists("out/.opened"));
}

TEST_F(StaleResults, AProgramThatCannotBeWatchedStillRuns) {
  const Reply reply = start({"test -z \"$ASSAY_OPENED\" && echo t=1"}, 2);
  EXPECT_EQ(reply.primary()["pairs"], 2);
}

}  // namespace
}  // namespace assay::test

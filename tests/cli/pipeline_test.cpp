#include "support/assay.hpp"

// What a CI pipeline does with Assay.
namespace assay::test {
namespace {

using testing::HasSubstr;
using testing::Not;

class Pipeline : public AssayTest {
 public:
  const std::string awkward = "<script>alert(1)<img src=x onerror=y>&\"'a|b]]>";

  /// The arm takes `time`, and the baseline 10.
  Reply measure(const std::string& folder, const std::string& time, const Words& more = {}) const {
    return assay(Words{"compare", "--out", folder, "--exact", "t"} +
                 printed(more + Words{"echo t=10", "echo t=" + time}));
  }

  Reply study(const std::string& folder, const std::string& answer, const Words& more = {}) const {
    dir.script("toy", "echo time 2 answer " + answer);
    dir.write("toy.toml", "schema = 'assay.app/1'\ntitle = '''" + awkward + R"('''
program = 'toy'
smoke = { size = "6" }
check = [{ name = "answer", kind = "reference", pattern = 'answer (\S+)', values = ["42"], relative = 1e-9 }]
merit = { name = "=cmd()<script>", unit = "s", pattern = 'time (\S+)' }
)");
    return assay(Words{"scale", "toy.toml", "--exe", "./toy", "--mode", "smoke", "--out", folder,
                       "--ranks", "1", "--health", "off", "--launcher", "none"} +
                 more);
  }

  /// Operands of `report` for a comparison, a study and their history, all with awkward names.
  std::vector<Words> awkward_reports() {
    variables["ASSAY_COMMIT"] = awkward;
    const std::string failing =
        "echo " + base::quote(awkward + "\x01\xef\xbf\xbe") + "\xff; test -e once || ! touch once";
    const Reply compared = assay({"compare", "--out", awkward, "--pairs", "8", "--names",
                                  "=cmd()," + awkward, "--metric", "wall", "true", failing});
    EXPECT_EQ(compared.status, 0) << compared.err;
    const Reply studied = study("=cmd()", "42");
    EXPECT_EQ(studied.status, 0) << studied.err;
    return {{awkward}, {"=cmd()"}, {awkward, "=cmd()", awkward + "gone"}};
  }

  std::string report(const Words& folders, const std::string& format) const {
    const Reply reply = assay(Words{"report", "--format", format} + folders);
    EXPECT_EQ(reply.status, 0) << reply.err;
    return reply.out;
  }
};

TEST_F(Pipeline, ALaterReportKeepsTheGateOfTheRun) {
  const Reply run = measure("out", "20", {"--fail-if", "regression", "--format", "junit"});
  EXPECT_EQ(run.status, 3);
  EXPECT_THAT(run.out, HasSubstr(R"(tests="1" failures="1" errors="0" skipped="0")"));
  EXPECT_EQ(report({"out"}, "junit"), run.out);
  EXPECT_THAT(report({"out"}, "markdown"), HasSubstr("trips the `--fail-if` gate"));
}

TEST_F(Pipeline, AProgramThatNeverRunsIsAnErrorAndNoEmptyFile) {
  const Reply run = assay({"compare", "--format", "junit", "true", "false"});
  EXPECT_EQ(run.status, 1);
  EXPECT_THAT(run.out, HasSubstr(R"(tests="1" failures="0" errors="1")"));
}

TEST_F(Pipeline, AStudysWrongAnswerIsAFailure) {
  EXPECT_THAT(study("right", "42", {"--format", "junit"}).out,
              HasSubstr(R"(tests="1" failures="0" errors="0" skipped="0")"));
  EXPECT_THAT(study("wrong", "41", {"--format", "junit"}).out, HasSubstr(R"(failures="1")"));
}

TEST_F(Pipeline, NoiseRefusesJunitBeforeItRuns) {
  const Reply refused = assay({"noise", "--format", "junit", "touch ran"});
  EXPECT_EQ(refused.status, 2);
  EXPECT_THAT(refused.err, HasSubstr("noise has none"));
  EXPECT_FALSE(exists("ran"));
}

TEST_F(Pipeline, AHistoryNamesADamagedFolderAndKeepsTheRest) {
  variables["ASSAY_COMMIT"] = "first";
  measure("all/1/x", "5");
  variables["ASSAY_COMMIT"] = "second";
  measure("all/2", "20");
  dir.write("all/3/journal.jsonl", "damage\n" + dir.read("all/2/journal.jsonl"));
  const Reply reply = assay({"report", "all", "all/2/", "--json"});
  const Json history = reply.json();
  EXPECT_EQ(history["schema"], "assay.history/1");
  ASSERT_EQ(history["series"].size(), 1);
  const Json& results = history["series"][0]["results"];
  ASSERT_EQ(results.size(), 2);
  EXPECT_EQ(results[0]["commit"], "first");
  EXPECT_NEAR(results[0]["ratio"], 0.5, 1e-5);
  EXPECT_EQ(results[1]["verdict"], "worse");
  EXPECT_EQ(history["left_out"].at(0)["folder"], "all/3");
  EXPECT_THAT(reply.err, HasSubstr("all/3 is left out"));
  for (const char* format : {"text", "markdown", "html"})
    EXPECT_THAT(report({"all"}, format), HasSubstr("not interleaved"));
  EXPECT_THAT(report({"all"}, "html"), HasSubstr("<svg"));
  EXPECT_EQ(occurrences(report({"all"}, "csv"), "\n"), 3);
  EXPECT_THAT(report({"all"}, "junit"), HasSubstr(R"(tests="3" failures="0" errors="1")"));
  EXPECT_EQ(assay({"report", "all/3", "none"}).status, 2);
}

TEST_F(Pipeline, InitWritesAFileThatRunsWithoutItsSecretAndOverwritesNothing) {
  const Words init = Words{"init", "--env", "API_TOKEN=hunter2", "--exact", "t"} +
                     printed({"echo t=10", "echo t=$API_TOKEN"});
  const std::string pasteable = assay(init + Words{"--dry-run"}).out;
  EXPECT_FALSE(exists("experiment.toml"));
  const Reply wrote = assay(init + Words{"--json"});
  EXPECT_EQ(wrote.json()["withheld"], Json{"API_TOKEN"});
  const std::string text = dir.read("experiment.toml");
  EXPECT_THAT(text + wrote.out + wrote.err + pasteable, Not(HasSubstr("hunter2")));
  EXPECT_EQ(assay({"init"}).status, 2);
  EXPECT_EQ(dir.read("experiment.toml"), text);
  EXPECT_EQ(shell("mkdir again; cd again\n" + pasteable).status, 0);
  EXPECT_EQ(dir.read("again/experiment.toml"), text);
  variables["API_TOKEN"] = "5";
  EXPECT_EQ(compare({"-f", "experiment.toml"}).primary()["verdict"], "better");
}

TEST_F(Pipeline, NamesStayTextInMarkdownAndCsv) {
  for (const Words& folders : awkward_reports()) {
    std::string outside_code;
    bool in_code = false;
    const std::string markdown = report(folders, "markdown");
    for (const auto line : base::split(markdown, '\n')) {
      in_code = in_code != line.starts_with("```");
      if (!in_code) outside_code += line;
    }
    EXPECT_THAT(outside_code, HasSubstr("&lt;script&gt;"));
    for (const char* raw : {"<script", "<img"}) EXPECT_THAT(outside_code, Not(HasSubstr(raw)));
    EXPECT_THAT(report(folders, "csv"), Not(testing::ContainsRegex("(^|[,\n])\"?=")));
  }
}

TEST_F(Pipeline, NamesStayTextInJunitForARealParser) {
  if (!base::find_program("xmllint")) GTEST_SKIP() << "xmllint is not on the PATH";
  for (const Words& folders : awkward_reports()) {
    const auto file = dir.write("report.xml", report(folders, "junit"));
    const Reply parsed =
        reply_of({{"xmllint", "--xpath", "string(//property[@name='Commit']/@value)", file}});
    EXPECT_EQ(base::trim(parsed.out), awkward) << parsed.err;
  }
}

TEST_F(Pipeline, NamesStayTextInARealBrowser) {
  if (!base::find_program("chromium")) GTEST_SKIP() << "chromium is not on the PATH";
  const auto dom_of = [&](const std::string& page) {
    Words argv{"chromium",
               "--headless",
               "--disable-gpu",
               "--disable-quic",
               "--no-first-run",
               "--disable-background-networking",
               "--disable-component-update",
               "--disable-sync",
               "--user-data-dir=" + (dir / "profile").string(),
               "--dump-dom",
               "file://" + dir.write("page.html", page).string()};
    if (geteuid() == 0) argv.emplace_back("--no-sandbox");
    return reply_of({argv, {{"HOME", dir.path()}}}).out;
  };
  // The browser writes its DOM out again: an element with <, and text with &lt;.
  ASSERT_THAT(dom_of("<p><IMG>a < b"), HasSubstr("<p><img>a &lt; b</p>"));
  for (const Words& folders : awkward_reports()) {
    const std::string dom = dom_of(report(folders, "html"));
    EXPECT_THAT(dom,
                HasSubstr("&lt;script&gt;alert(1)&lt;img src=x onerror=y&gt;&amp;\"'a|b]]&gt;"));
    EXPECT_THAT(dom, Not(HasSubstr("<script")));
    EXPECT_THAT(dom, Not(HasSubstr("<img")));
  }
}

}  // namespace
}  // namespace assay::test

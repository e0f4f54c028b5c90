#include "experiment/spec/starter_file.hpp"

#include <random>

#include <gmock/gmock.h>

#include "base/text.hpp"
#include "experiment/spec/options.hpp"
#include "experiment/spec/spec_record.hpp"
#include "support/temp_dir.hpp"
#include "support/thrown.hpp"

namespace assay::experiment {
namespace {

using testing::HasSubstr;

Spec spec_from_starter(const Given& given) {
  const test::TempDir dir;
  return resolve_spec({.file = dir.write("e.toml", starter_file(given).text), .offline = true},
                      Purpose::compare);
}

std::string awkward_text(std::mt19937& random) {
  static const std::vector<std::string> pieces{
      "'",    "\"",  "'''",  "\"\"\"", "\\",      "\\n",   "\n",     "\r",     "\r\n",    "\t",
      " ",    "#",   "=",    ",",      "[[arm]]", "{{x}}", "$HOME",  "é",      "日本",    "\x01",
      "\x7f", "007", "1.10", "-0",     "true",    "12",    "\u2028", "\ufeff", "\nEND\n", "😀"};
  std::string text;
  for (auto count = random() % 5; count > 0; --count) text += pieces[random() % pieces.size()];
  return text;
}

TEST(StarterFile, GivesTheSpecOfItsCommandLine) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 150; ++trial) {
    Given given{.offline = true};
    const auto maybe = [&](const char* name, const std::string& text) {
      if (random() % 2 == 0) given.flags[name].push_back({text, name});
    };
    for (int arm = 0; arm < 2; ++arm) {
      given.commands.push_back("echo " + base::quote(awkward_text(random)));
      maybe("setup", awkward_text(random));
      maybe("prepare", awkward_text(random));
      maybe("require", awkward_text(random));
      maybe("launcher-arg", awkward_text(random));
      maybe("env", "NOTE=" + awkward_text(random));
      maybe("margin", std::to_string(1 + (random() % 9)) + "%");
      maybe("names", arm == 0 ? "007,1.10" : "it's,\"x\" #");
    }
    maybe("metric", R"x(t=took\s'(\S+)" )x");
    maybe("metric", "wall");
    maybe("fail-if", "regression,undecided");
    maybe("ranks", "1,2");
    maybe("fresh", "true");
    maybe("out", "o" + awkward_text(random));
    const Spec direct = resolve_spec(given, Purpose::compare);
    const Spec filed = spec_from_starter(given);
    SCOPED_TRACE(starter_file(given).text);
    ASSERT_EQ(identity_of(filed), identity_of(direct));
    ASSERT_EQ(resolved_file(filed, 1), resolved_file(direct, 1));
    ASSERT_EQ(filed.arms[1].command, given.commands[1]);
    ASSERT_EQ(filed.out, direct.out);
    ASSERT_EQ(filed.fresh, direct.fresh);
  }
}

TEST(StarterFile, ATemplateShowsEveryKeyAndSetsNone) {
  const std::string text = starter_file({}).text;
  for (const std::string& name : base::option_names(cluster::compare_options())) {
    if (name == "dry-run") continue;
    EXPECT_THAT(text, HasSubstr("\n#" + name + " = "));
  }
  EXPECT_TRUE(spec_from_starter({}).settings.layers[1].empty());
}

TEST(StarterFile, RefusesWhatCompareWouldAndWhatAFileCannotHold) {
  const auto refusal = [](const Given& given) {
    return test::thrown([&] { starter_file(given); });
  };
  EXPECT_THAT(refusal({.commands = {"true"}}), HasSubstr("two commands"));
  EXPECT_THAT(refusal({.flags = {{"margin", {{"2", "--margin"}}}}}), HasSubstr("--margin: '2'"));
  EXPECT_THAT(refusal({.commands = {"true", "echo \xff"}}), HasSubstr("not text in UTF-8"));
  EXPECT_EQ(refusal({.flags = {{"gpus", {{"all"}}}, {"env", {{"SET_ONLY_ELSEWHERE"}}}}}), "");
}

TEST(ReproduceCommand, KeepsTheFlagsThatShapeTheExperiment) {
  const base::Layer flags{{"allow-oversubscribe", {{"true"}}},
                          {"gpu-aware", {{"false"}}},
                          {"fresh", {{"true"}}},
                          {"verbose", {{"true"}}}};
  EXPECT_THAT(reproduce_command(resolve_spec({flags, {"x", "y"}}, Purpose::compare)),
              testing::EndsWith(" && assay compare --allow-oversubscribe x y"));
}

}  // namespace
}  // namespace assay::experiment

#include "node/probe/probe.hpp"

#include <unistd.h>

#include <algorithm>
#include <random>

#include <gmock/gmock.h>

#include "base/affinity.hpp"
#include "base/supervise.hpp"
#include "base/text.hpp"
#include "support/temp_dir.hpp"

namespace assay::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Key;

node::Answer long_answer(const std::string& host) {
  node::Answer answer{.shape = {.host = host},
                      .cpu_model = "Größe | \"9\"",
                      .governor = "performance",
                      .problems = {{node::ProblemKind::gpu, "\n@assay-node/1 x 0 1 1 {}|\r"}},
                      .survivors = {std::string(600, ' ')},
                      .missing_paths = {"/a b"}};
  for (int i = 0; i < 96; ++i) answer.shape.cores.emplace_back(std::vector{i, i + 96});
  return answer;
}

TEST(Answers, SurviveInterleavingPrefixesForeignLinesAndCrlf) {
  const std::vector<std::string> names{"n1", "me@n10", std::string(255, 'n')};
  std::vector<std::string> lines{"Welcome\n", "@assay-node/1 n1\n", "@assay-node/1 a b 1 1 {|\n"};
  for (const std::string& name : names) {
    for (const std::string& line : node::answer_lines(name, long_answer(name))) {
      EXPECT_LT(line.size(), 512);
      lines.push_back(" 3: " + line.substr(0, line.size() - 1) + "\r\n");
    }
  }
  std::ranges::shuffle(lines, std::mt19937(1));
  const auto answers = node::parse_answers(base::join(lines, ""));
  ASSERT_EQ(answers.size(), 3);
  for (const std::string& name : names) {
    const node::Answer sent = long_answer(name);
    const node::Answer& got = answers.at(name);
    EXPECT_EQ(got.shape.cores, sent.shape.cores);
    EXPECT_EQ(
        std::tie(got.shape.host, got.cpu_model, got.governor, got.survivors, got.missing_paths),
        std::tie(name, sent.cpu_model, sent.governor, sent.survivors, sent.missing_paths));
    EXPECT_THAT(got.problems,
                ElementsAre(testing::FieldsAre(node::ProblemKind::gpu, sent.problems[0].text)));
  }
}

TEST(Answers, ANodeThatLostALineOrAByteIsLeftOut) {
  const std::string whole = base::join(node::answer_lines("n1", {}), "");
  const auto lines = node::answer_lines("n2", long_answer("n2"));
  for (std::size_t lost = 1; lost < lines.size(); ++lost) {
    auto left = lines;
    left[lost] = "";
    EXPECT_THAT(node::parse_answers(whole + base::join(left, "")), ElementsAre(Key("n1")));
  }
  const std::string text = base::join(lines, "");
  for (std::size_t at = 1; at + 1 < text.size(); ++at) {
    EXPECT_THAT(node::parse_answers(text.substr(0, at)), IsEmpty()) << at;
    EXPECT_THAT(node::parse_answers(std::string(text).erase(at, 1)), IsEmpty()) << at;
  }
}

TEST(Answers, TwoNodesUnderOneNameAreLeftOut) {
  EXPECT_THAT(node::parse_answers(base::join(node::answer_lines("n", long_answer("x")), "") +
                                  base::join(node::answer_lines("n", long_answer("y")), "")),
              IsEmpty());
}

TEST(Questions, ComeBackFromTheirArguments) {
  const node::Question sent{true, true, {0.1}, {"m1", "m2"}, {"/a=b c", "/d"}};
  const node::Question got = node::parse_arguments(to_arguments(sent)).question;
  EXPECT_EQ(std::tie(got.topology, got.health, got.limits.load_max, got.end_marks, got.paths),
            std::tie(sent.topology, sent.health, sent.limits.load_max, sent.end_marks, sent.paths));
  EXPECT_THAT(to_arguments(node::Question{}), IsEmpty());
}

base::Captured ask_node(std::vector<std::string> arguments, const base::Variables& variables = {}) {
  arguments.insert(arguments.begin(), ASSAY_BUILD_DIR "/libexec/assay/assay-node");
  return base::capture({arguments, variables});
}

TEST(NodeProgram, AnswersUnderItsGivenNameWithCoresOnlyWhenAsked) {
  const auto plain = node::parse_answers(ask_node({"--name-from=WHO"}, {{"WHO", "n7"}}).out);
  EXPECT_EQ(plain.at("n7").shape.host, base::host_name());
  EXPECT_THAT(plain.at("n7").shape.cores, IsEmpty());
  const auto full = node::parse_answers("no newline" + ask_node({"--topology"}).out);
  base::IdSet cpus;
  for (const base::IdSet& core : full.at(base::host_name()).shape.cores) cpus.add(core);
  EXPECT_EQ(cpus, base::affinity());
}

TEST(NodeProgram, NamesMissingPathsAndFoldersThatItCannotWrite) {
  const TempDir dir;
  const node::Question question{
      .paths = {dir.path(), dir.write("file", ""), dir / "absent", "/proc/self/fdinfo"}};
  const auto answer =
      node::parse_answers(ask_node(to_arguments(question)).out).at(base::host_name());
  std::vector<std::string> expected{dir / "absent"};
  if (access("/proc/self/fdinfo", W_OK) != 0) expected.emplace_back("/proc/self/fdinfo");
  EXPECT_EQ(answer.missing_paths, expected);
}

TEST(NodeProgram, PlansOneCoreForEachRankOrExits12) {
  const auto shape = node::parse_answers(ask_node({"--topology", "--name=n"}).out).at("n").shape;
  std::vector<std::string> sets;
  sets.reserve(shape.cores.size());
  for (const base::IdSet& core : shape.cores) sets.push_back(core.to_string());
  EXPECT_EQ(ask_node({"--plan=" + std::to_string(sets.size()) + ",1"}).out,
            "cpus " + base::join(sets, "/") + "\n");
  const auto refused = ask_node({"--plan=" + std::to_string(sets.size()) + ",2"});
  EXPECT_EQ(refused.ending.status(), 12);
  EXPECT_EQ(refused.out, "");
}

TEST(NodeProgram, AFaultGoesToStderr) {
  for (const char* argument :
       {"--what", "--plan=0,1", "--plan=2", "--plan=1,1,0", "--plan=1,1,1,1", "--watch-gpus=0",
        "--load-max=nan", "--end-mark=", "--name=a b", "--name-from=WHO"}) {
    const auto run = ask_node({argument}, {{"WHO", std::nullopt}});
    EXPECT_EQ(run.ending.status(), 2) << argument;
    EXPECT_EQ(run.out, "");
    EXPECT_THAT(run.err, HasSubstr("fix: "));
  }
}

}  // namespace
}  // namespace assay::test

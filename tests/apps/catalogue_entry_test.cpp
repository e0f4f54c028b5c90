#include "apps/catalogue_entries.hpp"

namespace assay::apps {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST(Entry, Version1KeepsItsMeaning) {
  const App app = frozen_entry();
  EXPECT_EQ(app.name, "slab");
  EXPECT_THAT(app.modes, ElementsAre(Mode::strong, Mode::weak));
  EXPECT_EQ(app.gpu_binding, GpuBinding::local_rank);
  EXPECT_TRUE(app.block_order);
  EXPECT_EQ(app.merit.kind, MeritKind::rate);

  const Problem problem = problem_for(app, {.mode = Mode::strong, .exe = "/b/slab"}, 6);
  ASSERT_EQ(problem.stages.size(), 2U);
  EXPECT_THAT(problem.stages[0].argv, ElementsAre("/b/mesh", "in/deck"));
  EXPECT_THAT(problem.stages[1].argv,
              ElementsAre("/b/slab", "--procs", "3,2", "--steps=10", "in/deck"));
  EXPECT_EQ(problem.stages[1].variables.at("SLAB_AWARE"), "0");
  EXPECT_EQ(problem.decks.at("in/deck"), "cells 60 40\n");
  EXPECT_EQ(problem.links.at("table"), app.file);
  EXPECT_EQ(problem.rules.merit->pick, Pick::last);
  ASSERT_EQ(problem.rules.checks.size(), 2U);
  EXPECT_THAT(problem.rules.checks[0].values, ElementsAre(2400));
  EXPECT_EQ(problem.rules.checks[0].source.file, "log");
  EXPECT_EQ(problem.rules.checks[1].kind, CheckKind::agrees);
  EXPECT_EQ(problem.rules.checks[1].absolute, 0.5);
  EXPECT_EQ(problem.rules.excuses.at(0).pattern, "no reference");
}

TEST(Entry, AModesTablesAreMergedOverTheEntrysAndStayItsOwn) {
  const Problem problem = problem_for(frozen_entry(), {.mode = Mode::weak, .gpus = true}, 8);
  EXPECT_THAT(problem.stages[1].argv,
              ElementsAre("slab", "--procs", "4,2", "--steps=20", "--device", "in/deck"));
  EXPECT_EQ(problem.size, "400x200 cells");
  EXPECT_EQ(problem.work, 80'000);
  EXPECT_EQ(problem.links.size(), 1U);
  EXPECT_EQ(problem.rules.checks.size(), 1U);
}

TEST(Entry, AFaultIsNamedWithItsFileLineAndFix) {
  const std::string check = "[[check]]\nname = 'c'\n";
  const std::pair<std::string, std::string> cases[] = {
      {"argumnets = []", "a.toml:3: argumnets: unknown key | did you mean arguments?"},
      {"gpu_aware = 'no'", "did you mean gpu-aware?"},
      {"[weak.grid]\ndimension = 2", "a.toml:4: weak.grid.dimension: unknown key | did you mean"},
      {"type = 'mpi'", "a.toml:3: type"},
      {"shown = '{{rnaks}}'", "a.toml:3: shown: unknown name 'rnaks' | did you mean ranks?"},
      {"shown = '{{0 ? px : 1}}'", "unknown name 'px' | add a [grid]"},
      {"shown = '{{ranks}'", "a.toml:3: shown: expected '}}'"},
      {"arguments = [1.10]", "a.toml:3: arguments: is neither text nor an integer | put it in"},
      {"block-order = 'yes'", "must be true or false"},
      {"title = \"a\\u0000\"", "a.toml:3: holds a NUL"},
      {"title = \"\\d\"", "'single quotes'"},
      {"[check]", "start each with the line [[check]]"},
      {"[weak]", "a.toml:3: weak: has no work"},
      {"let = { ranks = 2 }", "has a meaning already"},
      {"shown = '{{a}}'\nlet = { a = 'b', b = 'a' }", "a needs b needs a"},
      {"env = { 'A B' = 1 }", "is not a variable"},
      {"decks = { in.txt = 'x' }", "quote a key that has a dot"},
      {"merit = { kind = 'rate' }", "has no pattern"},
      {"merit = { pattern = 'time' }", "has no group"},
      {"grid = { dimensions = 2, cells = [1, 2, 3] }", "does not have 2 axes"},
      {"[[constraint]]\nwhy = 'w'\nvalue = 1", "a.toml:3: constraint: has no at-most or"},
      {check + "kind = 'says'\npattern = '('", "a.toml:6: check.pattern: is not a pattern"},
      {check + "kind = 'bound'\npattern = '(.)'", "has no at-least or at-most"},
      {check + "kind = 'bound'\npattern = '(.)'\nat-most = inf", "not a finite number"},
      {check + "kind = 'says'\npattern = 'x'\nrelative = 1", "has no use in a check of kind says"},
      {check + "kind = 'says'\npattern = 'x'\nfile = '../x'", "within the run's folder"},
  };
  for (const auto& [body, expected] : cases) {
    EXPECT_THAT(small_entry_fault(body),
                testing::AllOf(testing::StartsWith("2: "), HasSubstr(expected)));
  }
}

TEST(Entry, AnotherSchemaIsRefusedBeforeItsKeys) {
  EXPECT_THAT(test::thrown([] { parse_app("schema = 'assay.app/2'\nnew = 1", "a.toml"); }),
              HasSubstr("a.toml:1: schema: is not of the schema assay.app/1"));
}

TEST(Entry, OnlyOneValidatedOnSeveralRanksOfOneProblemIsDistributed) {
  EXPECT_EQ(status_of(small_entry("")), AppStatus::unverified);
  EXPECT_EQ(status_of(small_entry("validated-ranks = 1")), AppStatus::one_rank);
  EXPECT_EQ(status_of(small_entry("validated-ranks = 2")), AppStatus::distributed);
  EXPECT_EQ(status_of(small_entry("validated-ranks = 2\ntype = 'independent-replica-only'")),
            AppStatus::no_distributed_path);
}

}  // namespace
}  // namespace assay::apps

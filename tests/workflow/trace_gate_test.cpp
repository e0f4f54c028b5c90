#include <gmock/gmock.h>

#include "support/thrown.hpp"
#include "workflow/trace/endpoint.hpp"

namespace assay::workflow {
namespace {

class EndpointGate : public testing::Test {
 public:
  Endpoint endpoint{"END", 2, "END|WORK", "LATE", {"task_id", "UTC"}};
  std::vector<std::string> faults;

  GateState after(const std::string& rows) {
    Gate gate(endpoint);
    TraceReader("t", endpoint.trace)
        .feed("task_id,name,status,exit,complete\n" + rows,
              [&](const Task& task) { gate.take(task); });
    faults = gate.faults();
    return gate.state();
  }
  void expect_fault(const std::string& part) const {
    EXPECT_THAT(faults, testing::Contains(testing::HasSubstr(part)));
  }

  const std::string two = "1,END (a),COMPLETED,0,1700000009\n2,END (a),COMPLETED,0,1700000005\n";
};

TEST_F(EndpointGate, TasksThatShareANameOpenItAtTheLatestCompletion) {
  const GateState state =
      after("3,END (a),FAILED,0,1700000020\n" + two + "4,LATE,COMPLETED,0,1700000030\n");
  EXPECT_TRUE(state.reached);
  EXPECT_EQ(state.time, 1700000009);
  EXPECT_EQ(state.attempts, 3);
  EXPECT_EQ(state.failed, 1);
  EXPECT_EQ(state.after, 1);
  EXPECT_THAT(faults, testing::IsEmpty());
}

TEST_F(EndpointGate, ARepeatedKeyCountsOnceAndIsAFault) {
  endpoint.trace.key_column = "name";
  const GateState state = after(two);
  EXPECT_FALSE(state.reached);
  EXPECT_EQ(state.duplicates, 1);
  expect_fault("use the key task_id");
}

TEST_F(EndpointGate, EachOfManyKeysIsRemembered) {
  std::string rows;
  for (int row = 0; row < 3000; ++row) {
    rows += std::to_string(row % 2000) + ",END,COMPLETED,0,1700000000\n";
  }
  const GateState state = after(rows);
  EXPECT_EQ(state.done, 2000);
  EXPECT_EQ(state.duplicates, 1000);
}

TEST_F(EndpointGate, OnlyAFreshCompletionWithExitZeroATimeAndAKeyCounts) {
  const GateState state = after(
      "1,END,COMPLETED,1,1700000001\n2,END,COMPLETED,-,1700000001\n3,END,COMPLETED,0,-\n"
      "-,END,COMPLETED,0,1700000001\n5,END,CACHED,0,1700000001\n6,END,COMPLETED,0.0,1700000000\n");
  EXPECT_EQ(state.done, 1);
  EXPECT_EQ(state.time, 1700000000);
  expect_fault("4 completed rows");
  expect_fault("1 task came from the cache");
  expect_fault("1 task of END succeeded, not the expected 2");
}

TEST_F(EndpointGate, MoreTasksThanExpectedAreAFault) {
  EXPECT_TRUE(after(two + "3,END,COMPLETED,0,1700000001\n").reached);
  expect_fault("3 tasks of END succeeded, not the expected 2");
}

TEST_F(EndpointGate, EachProcessMustMatchExactlyOnePatternWholly) {
  endpoint.after = "WORK";
  const GateState state = after(two + "3,END2,NEW,-,-\n4,WORK,NEW,-,-\n");
  EXPECT_THAT(state.undeclared, testing::ElementsAre("END2"));
  EXPECT_EQ(state.attempts, 2);
  expect_fault("END2 is undeclared");
  expect_fault("WORK is declared both");
}

TEST_F(EndpointGate, WithNoPatternEveryOtherProcessIsAllowed) {
  endpoint.allowed.clear();
  EXPECT_EQ(after(two + "3,ANY,NEW,-,-\n4,LATE,NEW,-,-\n").attempts, 3);
  EXPECT_THAT(faults, testing::IsEmpty());
}

TEST_F(EndpointGate, ABrokenPatternIsAUsageError) {
  endpoint.allowed = "(?!X).*";
  EXPECT_THAT(test::thrown([&] { after(""); }), testing::StartsWith("2: the pattern"));
}

TEST_F(EndpointGate, ItsCountsAreExactHoweverOftenItIsAsked) {
  for (const int asked_every : {1, 7, 1000}) {
    Gate gate(endpoint);
    for (int rows = 1; rows <= 3000; ++rows) {
      const std::string key = std::to_string(rows % 1100);
      gate.take({.process = "END",
                 .key = key,
                 .status = TaskStatus::completed,
                 .exit = 0,
                 .complete = 1});
      if (rows % asked_every != 0) continue;
      ASSERT_EQ(gate.state().done, std::min(rows, 1100));
      ASSERT_EQ(gate.state().duplicates, std::max(rows - 1100, 0));
    }
  }
}

}  // namespace
}  // namespace assay::workflow

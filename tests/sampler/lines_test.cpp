#include <gmock/gmock.h>

#include "base/text.hpp"
#include "node/probe/stack_sample.hpp"
#include "node/rank/capture.hpp"

namespace assay::node {
namespace {

std::vector<RankStack> full_node(const std::string& host, int first) {
  std::vector<RankStack> stacks;
  for (int local = 0; local < 96; ++local) {
    RankStack stack{.rank = first + local, .host = host, .pid = 1'000'000 + local, .state = "R"};
    for (int depth = 0; depth < 30; ++depth) {
      stack.frames.push_back({"solver::operator|(@é) " + std::to_string(depth), "app", "a.cpp:1"});
    }
    stack.frames.push_back({"poll" + std::to_string(local % 4), "libc.so.6", ""});
    stacks.push_back(stack);
  }
  return stacks;
}

TEST(StackLines, AFullNodeIsSmallAndOnlyATornAnswerIsLost) {
  const auto whole = full_node("node01", 0);
  const auto lines = stack_lines("node01", whole);
  auto torn = stack_lines("node02", full_node("node02", 96));
  torn.at(2).insert(100, "\n");
  EXPECT_LT(base::join(lines, "").size(), 5000);
  std::string output = "Welcome" + base::join(torn, "");
  for (const std::string& line : lines) {
    EXPECT_LT(line.size(), 512);
    output.insert(0, "3: " + line);
  }
  const auto stacks = parse_stacks(output);
  ASSERT_EQ(stacks.size(), 96);
  for (std::size_t i = 0; i < 96; ++i) {
    EXPECT_EQ(std::tie(stacks[i].rank, stacks[i].host, stacks[i].pid, stacks[i].frames),
              std::tie(whole[i].rank, whole[i].host, whole[i].pid, whole[i].frames));
  }
}

TEST(CaptureFormat, ACaptureThatIsCutAnywhereIsRefused) {
  const rank::Capture capture{
      .pid = 7, .registers = {{7, ~0ULL}}, .maps = "maps\n", .stack = std::string("a\0b", 3)};
  const std::string bytes = rank::encode_capture(capture);
  EXPECT_EQ(rank::decode_capture(bytes).value().registers, capture.registers);
  EXPECT_EQ(rank::decode_capture(bytes).value().stack, capture.stack);
  for (std::size_t size = 0; size < bytes.size(); ++size) {
    EXPECT_FALSE(rank::decode_capture(bytes.substr(0, size))) << size;
  }
}

}  // namespace
}  // namespace assay::node

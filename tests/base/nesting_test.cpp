#include "base/nesting.hpp"

#include <string>

#include <gtest/gtest.h>

#include "base/json.hpp"

namespace assay::base {
namespace {

TEST(Nesting, TheLimitItselfPasses) {
  const std::string deepest(deepest_nesting, '[');
  EXPECT_FALSE(nests_too_deep(deepest));
  EXPECT_TRUE(nests_too_deep(deepest + "{"));
}

TEST(Nesting, StringsAndCommentsCountForNothingAndHideNothing) {
  const std::string deep = std::string(70, '[') + std::string(70, '.');
  for (const std::string& text :
       {"a = \"\\\"" + deep + "\"\n", "a = '" + deep + "\\'\n", "# \"" + deep + "\n",
        "a = '''\n'" + deep + "''''\n", "a = \"\"\"\"" + deep + "\\\"\"\"\"\"\n",
        std::string("a = ''\n")}) {
    EXPECT_FALSE(nests_too_deep(text));
    EXPECT_TRUE(nests_too_deep(text + deep)) << text;
  }
}

TEST(Nesting, ALongListOfFractionsIsShallow) {
  std::string list = "[";
  for (int i = 0; i < 100; ++i) list += "[1.5],";
  EXPECT_FALSE(nests_too_deep(list));
}

TEST(Nesting, JsonThatIsTooDeepIsNotJson) {
  const auto nested = [](std::size_t depth) {
    return std::string(depth, '[') + std::string(depth, ']');
  };
  EXPECT_TRUE(parse_json(nested(deepest_nesting)).is_array());
  EXPECT_THROW(parse_json(nested(deepest_nesting + 1)), nlohmann::json::exception);
  EXPECT_TRUE(try_parse_json<nlohmann::ordered_json>(nested(1'000'000)).is_discarded());
}

}  // namespace
}  // namespace assay::base

#include "base/nesting.hpp"

#include <string>

#include <gtest/gtest.h>

namespace assay::base {
namespace {

TEST(Nesting, TheLimitItselfPasses) {
  const std::string deepest(deepest_nesting, '[');
  EXPECT_EQ(if_shallow(deepest), deepest);
  EXPECT_EQ(if_shallow(deepest + "{"), "");
}

TEST(Nesting, StringsAndCommentsCountForNothingAndHideNothing) {
  const std::string deep = std::string(70, '[') + std::string(70, '.');
  for (const std::string& text :
       {"a = \"\\\"" + deep + "\"\n", "a = '" + deep + "\\'\n", "# \"" + deep + "\n",
        "a = '''\n'" + deep + "''''\n", "a = \"\"\"\"" + deep + "\\\"\"\"\"\"\n",
        std::string("a = ''\n")}) {
    EXPECT_EQ(if_shallow(text), text);
    EXPECT_EQ(if_shallow(text + deep), "") << text;
  }
}

TEST(Nesting, ALongListOfFractionsIsShallow) {
  std::string list = "[";
  for (int i = 0; i < 100; ++i) list += "[1.5],";
  EXPECT_EQ(if_shallow(list), list);
}

}  // namespace
}  // namespace assay::base

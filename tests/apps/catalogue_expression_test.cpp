#include <gmock/gmock.h>

#include "base/expression.hpp"
#include "support/thrown.hpp"

namespace assay::apps {
namespace {

using testing::HasSubstr;

std::string filled_with_six(const std::string& text) {
  return base::fill_template(text, "here", [](const std::string& name) {
    return base::term_of(name == "n" ? "6" : name);
  });
}

std::string fault_of_expression(const std::string& text) {
  return test::thrown([&] { filled_with_six("{{" + text + "}}"); });
}

TEST(Expression, FollowsTheUsualPrecedence) {
  const std::pair<const char*, const char*> cases[] = {{"1 + 2 * 3", "7"},
                                                       {"10 - 3 - 2", "5"},
                                                       {"100 / 7 / 2", "7"},
                                                       {"2 ^ 3 ^ 2", "512"},
                                                       {"-2 ^ 2", "-4"},
                                                       {"2 * -n", "-12"},
                                                       {"-7 / 2", "-3"},
                                                       {"-7 % 2", "-1"},
                                                       {"1 < 2 == 1", "1"},
                                                       {"1 || 0 && 0", "1"},
                                                       {"!0 + 1", "2"},
                                                       {"0 ? 1 : 0 ? 2 : 3", "3"},
                                                       {"n <= 6 && n != 5", "1"},
                                                       {"min(n, 9, 4) + max(1)", "5"},
                                                       {"cuda == 'cuda'", "1"},
                                                       {"n == '6'", "1"},
                                                       {"1 ^ 9223372036854775807", "1"},
                                                       {"(-2) ^ 63", "-9223372036854775808"}};
  for (const auto& [text, value] : cases) {
    EXPECT_EQ(filled_with_six(std::string("{{") + text + "}}"), value) << text;
  }
}

TEST(Expression, OverflowIsAnErrorAndNeverWraps) {
  for (const char* text : {"2 ^ 63", "2 ^ 62 + 2 ^ 62", "3037000500 * 3037000500", "(-2) ^ 63 - 1",
                           "(-2) ^ 63 / -1", "-((-2) ^ 63)"}) {
    EXPECT_THAT(fault_of_expression(text), HasSubstr("overflows 64 bits")) << text;
  }
  EXPECT_THAT(fault_of_expression("9223372036854775808"), HasSubstr("a 64-bit integer"));
  EXPECT_THAT(fault_of_expression("n % 0"), HasSubstr("2: here: 6 % 0 divides by zero"));
  EXPECT_THAT(fault_of_expression("2 ^ -1"), HasSubstr("negative power"));
  EXPECT_EQ(filled_with_six("{{(-2) ^ 63 % -1}}"), "0");
}

TEST(Expression, ABranchThatIsNotTakenIsNotComputed) {
  EXPECT_EQ(filled_with_six("{{0 && 1 / 0}} {{1 || 1 / 0}} {{n ? 2 : root(-1, 2)}}"), "0 1 2");
}

TEST(Expression, BadSyntaxAndTextInArithmeticAreRefused) {
  for (const char* text : {"", "1 +", "(1", "1 2", "0.5", "'open", "1 ? 2", "sqrt(4)", "root(8)",
                           "root(8, 0)", "cuda + 1", "n = 6"}) {
    EXPECT_THAT(fault_of_expression(text), testing::StartsWith("2: here: ")) << text;
  }
  for (const char opener : {'(', '-', '!'}) {
    EXPECT_THAT(fault_of_expression(std::string(100'000, opener)), HasSubstr("nested over"));
  }
}

TEST(Expression, OtherBracesStayText) {
  EXPECT_EQ(filled_with_six(R"(\d{2}} ${{{n}}} {{'{{'}}n}})"), R"(\d{2}} ${6} {{n}})");
}

TEST(Expression, ARootRoundsToTheNearestExactly) {
  EXPECT_EQ(base::nearest_root(15, 3), 2);
  EXPECT_EQ(base::nearest_root(16, 3), 3);
  EXPECT_EQ(base::nearest_root(INT64_MAX, 63), 2);
  // k^2 + k is the last number whose root rounds down; doubles cannot tell it from the next.
  for (const std::int64_t k : {1LL, 1000LL, 94906267LL, 3037000499LL}) {
    EXPECT_EQ(base::nearest_root(k * k + k, 2), k);
    EXPECT_EQ(base::nearest_root(k * k + k + 1, 2), k + 1);
  }
}

}  // namespace
}  // namespace assay::apps

#include "readers/pairs.hpp"

#include <cmath>

#include <gmock/gmock.h>

#include "base/decode.hpp"
#include "base/text.hpp"
#include "support/temp_dir.hpp"
#include "support/thrown.hpp"

namespace assay::readers {
namespace {

using testing::ElementsAre;

PairTable table_of(const std::string& text) {
  const test::TempDir folder;
  return read_pair_table(parse_table(
      base::strip_escapes(base::read_text_file(folder.write("t.csv", text), table_limit)),
      "t.csv"));
}

TEST(PairTable, ReadsTheSameHoweverItWasSaved) {
  for (const char* text : {
           "a,b\n1.5,2\n3,4.25",
           "\ufeffa,b\r\n1.5,2\r\n3,4.25\r\n",
           "a;b\r1,5;2\r3;4,25\r",
           "a\tb\n1,5\t2\n3\t4,25\n",
           "a b\n1,5 2\n3 4,25\n",
           "sep=:\na:b\n1.5:2\n3:4.25\n",
           "\"a\", \"b\"\n\"1,5\" , 2\n 3 ,\"4,25\"\n",
           "| a | b |\n|--:|--:|\n| 1.5 | 2 |\n| 3 | 4.25 |\n",
           "Timings of March\n     a     b\n   1.5     2\n     3  4.25\n",
           "     a     b\n0  1.5     2\n1    3  4.25\n",
           "```csv\na,b\n\x1b[32m1.5\x1b[0m,2\n3,4.25\n```\n",
           "a,b,Notes\n1.5,2,\n3,4.25,\"warm,\nnode 2\"\n",
           ",a,b\n0,1.5,2\n1,3,4.25\n",
           "#,a,b\n1,1.5,2\n2,3,4.25\n",
           "Timings,,\nNodes,4,\n,,\na,b,\n1.5,2,\n,,\n3,4.25,\n",
           "Timings, March\n\na,b\n1.5,2\n3,4.25\n",
           "# made by hand, twice\nPair,a,ORDER,b\n1,1.5,ab,2\n# 2,9,AB,9\n3,3,BA,4.25\n",
           "a,b\n1.5,2\na,b\n3,4.25\n",
           "a  b\n1500 ms  2 s\n3s  4250\u00a0ms\n",
           "a (ms),b [s]\n\"1,500.0\",2\n3e3,4.25\n",
       }) {
    SCOPED_TRACE(text);
    PairTable table;
    EXPECT_EQ(test::thrown([&] { table = table_of(text); }), "");
    const auto arm = [](const char* name, double first, double second) {
      return testing::FieldsAre(name, testing::_, ElementsAre(first, second));
    };
    EXPECT_THAT(table.arms, ElementsAre(arm("a", 1.5, 3), arm("b", 2, 4.25)));
  }
}

TEST(PairTable, GivesOrdersLinesUnitsAndFailedRuns) {
  const PairTable table = table_of("order,1,2,4\nBCA,12 ms,Inf,1s\n\nABC,1s,1s,1s\n");
  EXPECT_THAT(table.orders, ElementsAre(ElementsAre(1, 2, 0), ElementsAre(0, 1, 2)));
  EXPECT_THAT(table.lines, ElementsAre(2, 4));
  EXPECT_THAT(table.arms[0], testing::FieldsAre("1", "s", ElementsAre(0.012, 1)));
  EXPECT_TRUE(std::isinf(table.arms[1].values[0]));
}

TEST(PairTable, OtherCellsSettleWhatAMarkBeforeThreeDigitsMeans) {
  EXPECT_EQ(table_of("a;b\n1,234;0,5\n").arms[0].values[0], 1.234);
  EXPECT_EQ(table_of("a;b\n1,234;2,345\n").arms[0].values[0], 1.234);
  EXPECT_EQ(table_of("a;b\n1.234;2.000,5\n").arms[0].values[0], 1234);
  EXPECT_EQ(table_of("a,b\n1.234,2\n").arms[0].values[0], 1.234);
}

TEST(PairTable, RefusesWhatItCouldMisreadAndNamesThePlace) {
  const std::vector<std::pair<const char*, const char*>> cases{
      {"", " is empty"},
      {"a\n1\n2\n", " holds no table"},
      {"a,b\n", ":1: no row follows"},
      {"pair,a\n1,2\n", ":1: the header names 1 arm"},
      {"1.5,2\n3,4\n", ":1: the table starts with numbers"},
      {"Title\ninf,inf\n3,4\n", ":2: the table starts with numbers"},
      {"12 ops,13 ops\n3 ops,4 ops\n", ":1: the table starts with numbers"},
      {"a,b\n1,0\n", ":2: column 2 (b): '0' is zero"},
      {"a,b\n-1,2\n", ":2: column 1 (a): '-1' is negative"},
      {"a,b\n1,NaN\n", ":2: column 2 (b): 'NaN' is not a number"},
      {"a,b\n1,2\n-inf,2\n", ":3: column 1 (a): '-inf' is not a number"},
      {"a,b\nfailed,lost\n1,2\n", ":2: column 1 (a): 'failed' is not a number"},
      {"a,b\n\nfailed,2\n1,2\n", ":3: column 1 (a): 'failed' is not a number"},
      {"a,b\n1,2\n#DIV/0!,2\n", ":3: column 1 (a): '#DIV/0!' is not a number"},
      {"a,b\n1,2\n\"1\"2,2\n", ":3: column 1 (a): '\"1\"2' is not a number"},
      {"a,b\n,2\n1,2\n", ":2: column 1 (a): the cell is empty"},
      {"a\tb\n1\t2\n3\t\n4\t5\n", ":3: column 2 (b): the cell is empty"},
      {"a,b\n1,5,2,5\n", ":2: column 3: the row has 4 values"},
      {"a (eV),b (meV)\n1,2\n", ":2: column 2 (b (meV)): '2' is in meV"},
      {"a\tb\n1,234\t2,345\n", ":2: column 1 (a): '1,234' may have a decimal mark"},
      {"a;b\n1,234;1.234\n", ":2: column 1 (a): '1,234' may have a decimal mark"},
      {"a;b\n987;1.234\n", ":2: column 2 (b): '1.234' may have a decimal mark"},
      {"a;b\n1,5;1.234\n", ":2: column 2 (b): '1.234' may have a decimal mark"},
      {"a;b\n1,5;2.5\n", ":2: column 2 (b): '2.5' has another decimal mark"},
      {"a,b\n1 s,2 MB\n", ":2: column 2 (b): '2 MB' is in B"},
      {"a,b\n1 s,2\n", ":2: column 2 (b): '2' is without a unit"},
      {"a,A\n1,2\n", ":1: column 2 (A): the name is used twice"},
      {",a,b\n1.5,2,3\n", ":1: column 1: it has no name"},
      {"run,a,b\n1,2,3\n2,2,3\n", ":1: column 1 (run): it numbers the rows"},
      {"order,a,b\nAA,1,2\n", ":2: column 1 (order): 'AA' is not an order"},
      {"pair,a,b\n1,2,3\nmean,2,3\n", ":3: column 1 (pair): 'mean' is not the number"},
      {"pair,a,b\n1,2,3\n1,2,3\n", ":3: column 1 (pair): pair 1 is on line 2 too"},
      {"a,b\n2,3\n2,3\n2,3\n2,3\n2,3\n10,15\n", ":7: the row is the sum"},
  };
  for (const auto& entry : cases) {
    EXPECT_THAT(test::thrown([&] { table_of(entry.first); }),
                testing::AllOf(testing::StartsWith("2: "),
                               testing::HasSubstr(std::string("t.csv") + entry.second)));
  }
}

}  // namespace
}  // namespace assay::readers

#include "readers/long_table.hpp"

#include <string>

#include <gmock/gmock.h>

#include "support/thrown.hpp"

namespace assay::readers {
namespace {

std::size_t runs_in(const std::string& text, const TableRules& rules = {}) {
  Table table = parse_table(text, "t.csv");
  const Layout layout = find_layout(table, rules);
  std::size_t runs = 0;
  read_long_table(table, layout, [&](const LongRow&) { ++runs; });
  return runs;
}

TEST(LongTable, ASummaryIsRefusedWhicheverColumnLabelsIt) {
  EXPECT_THAT(test::thrown([] { runs_in("host,run,arm,value\nn,1,a,1\nn,1,b,2\nn,Mean,a,1\n"); }),
              testing::HasSubstr("t.csv:4: column 2 (run): 'Mean' marks a summary"));
}

TEST(LongTable, AnArmOrAnOperationMayBeNamedSum) {
  EXPECT_EQ(runs_in("arm,value\nmax,1\nsum,2\nmax,1\nsum,2\n"), 4);
  EXPECT_EQ(runs_in("run,op,arm,value\n1,all2all,a,1\n1,sum,b,2\n",
                    {.columns = {{Role::ignore, "run"}, {Role::ignore, "op"}}}),
            2);
}

}  // namespace
}  // namespace assay::readers

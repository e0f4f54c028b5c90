#include "support/assay.hpp"

namespace assay::test {
namespace {

class Gate : public AssayTest {};

TEST_F(Gate, AProvedRegressionExitsThree) {
  EXPECT_EQ(compare(printed({"--fail-if", "regression", "echo t=1", "echo t=2"})).status, 3);
}

}  // namespace
}  // namespace assay::test

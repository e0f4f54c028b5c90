#include "base/affinity.hpp"
#include "support/assay.hpp"

namespace assay::test {
namespace {

using testing::HasSubstr;
using testing::Not;

class SharedCores : public AssayTest {
 public:
  void SetUp() override {
    variables["HOME"] = dir / "home";
    dir.script("app", R"(grep Cpus_allowed_list /proc/self/status >>"$1.cpus"
while [ -e "$1.held" ]; do sleep 0.02; done)");
  }

  static Words bound(const Words& start, const Words& rest) {
    return start + Words{"--ranks", "1", "--launcher", "none"} + rest;
  }
  static Words pairs_of(const std::string& name) {
    return {"--pairs", "2", "--out", "out-" + name, "./app " + name, "./app " + name + " b"};
  }
  base::Command on_one_core(const Words& words) const {
    base::Command confined = command(words);
    confined.argv =
        Words{"taskset", "-c", std::to_string(base::affinity().ids()[0])} + confined.argv;
    return confined;
  }
  bool has_run(const std::string& name) const {
    return eventually([&] { return lines_in(name + ".cpus") > 0; });
  }
  static bool waits(const Background& assay) {
    return eventually([&] { return assay.err().find("waiting for") != std::string::npos; });
  }
};

TEST_F(SharedCores, TwoAtOnceTakeDifferentOnesAndKeepThem) {
  if (assay({"run", "--ranks", "2", "--launcher", "none", "true"}).status == 12)
    GTEST_SKIP() << "it needs two cores";
  dir.write("first.held", "");
  Background first(command(bound({"compare"}, pairs_of("first"))), dir / "one");
  ASSERT_TRUE(has_run("first"));
  for (const Words& words :
       {bound({"compare"}, pairs_of("second")), bound({"run"}, {"./app", "second"}),
        bound({"noise"}, {"--pairs", "8", "./app second"})}) {
    const Reply reply = assay(words);
    EXPECT_EQ(reply.status, 0) << reply.err;
    EXPECT_THAT(reply.err, Not(HasSubstr("waiting for")));
  }
  std::filesystem::remove(dir / "first.held");
  EXPECT_EQ(first.wait().status, 0);
  EXPECT_EQ(shell("uniq first.cpus | wc -l; uniq second.cpus | wc -l; sort -u *.cpus | wc -l").out,
            "1\n1\n2\n");
}

TEST_F(SharedCores, WithNoneFreeItWaitsUntilTheHolderHasGoneEvenBySigkill) {
  for (const Words& words :
       {bound({"run"}, {"./app", "second"}), Words{"compare"} + pairs_of("second"),
        bound({"compare", "--bind", "none"}, pairs_of("second"))}) {
    shell("rm -f *.cpus; : >first.held");
    Background first(on_one_core(bound({"run"}, {"./app", "first"})), dir / "one");
    ASSERT_TRUE(has_run("first"));
    Background second(on_one_core(words), dir / "two");
    ASSERT_TRUE(waits(second));
    EXPECT_THAT(second.err(), HasSubstr("(process " + std::to_string(first.pid()) + ")"));
    EXPECT_FALSE(exists("second.cpus"));
    first.end(SIGKILL);
    EXPECT_EQ(second.wait().status, 0) << second.err();
    EXPECT_TRUE(exists("second.cpus"));
  }
}

TEST_F(SharedCores, AWaitCanBeInterruptedOrWaived) {
  dir.write("first.held", "");
  const Background first(on_one_core(Words{"compare"} + pairs_of("first")), dir / "one");
  ASSERT_TRUE(has_run("first"));
  Background second(on_one_core(bound({"compare"}, pairs_of("second"))), dir / "two");
  ASSERT_TRUE(waits(second));
  EXPECT_EQ(second.end(SIGTERM).status, 128 + SIGTERM);
  EXPECT_EQ(reply_of(on_one_core(bound({"run", "--allow-oversubscribe"}, {"true"}))).status, 0);
}

TEST_F(SharedCores, AnAssayUnderAnotherUsesItsCores) {
  const Words inner = Words{assay_program} + bound({"run"}, {"./app", "inner"});
  const std::string line = base::quote_all(inner);
  for (const Words& outer :
       {bound({"run"}, inner), Words{"compare", "--pairs", "2", "--prepare", line, line, "true"}}) {
    const Reply reply = reply_of(on_one_core(outer));
    EXPECT_EQ(reply.status, 0) << reply.err;
  }
}

}  // namespace
}  // namespace assay::test

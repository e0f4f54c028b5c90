#pragma once

#include "support/fabric.hpp"

namespace assay::test {

inline const std::string usual_policy =
    "fabric-system-nodes = 4\nfabric-min-nodes = 1\nfabric-trees = 4\nfabric-patience = '2s'\n";

/// Notes its reservation in `seen`, its token in `tokens`, and the arguments of the run's processes
/// in `argv`. Its sample is 1 with a token, and otherwise 2.
inline void write_witness(const TempDir& dir) {
  dir.script("witness", R"sh(
cd "$(dirname "$0")"
echo "${FI_CXI_COLL_JOB_ID:-none}" >>seen
grep -hasF "$PWD" /proc/[0-9]*/cmdline >>argv
[ -n "$FI_CXI_COLL_MCAST_TOKEN" ] || { echo t=2; exit; }
echo "$FI_CXI_COLL_MCAST_TOKEN" >>tokens
echo t=1)sh");
}

inline std::string all_text_in(const std::filesystem::path& folder) {
  std::string text;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
    if (entry.is_regular_file()) text += base::read_file(entry.path());
  }
  return text;
}

/// After a comparison of the witness into `out`.
inline void expect_no_secret(const FabricManager& manager, const TempDir& dir,
                             const std::vector<Reply>& replies) {
  ASSERT_TRUE(manager.has_secret_in(dir.read("tokens"))) << "the search cannot find a token";
  ASSERT_THAT(dir.read("argv"), testing::HasSubstr("--collectives="));
  EXPECT_FALSE(manager.has_secret_in(dir.read("argv")));
  const std::string results = all_text_in(dir / "out");
  ASSERT_THAT(results, testing::HasSubstr("assay.journal/2"));
  EXPECT_FALSE(manager.has_secret_in(results));
  for (const Reply& reply : replies) {
    EXPECT_EQ(reply.status, 0) << reply.err;
    EXPECT_FALSE(manager.has_secret_in(reply.out + reply.err));
  }
}

/// The witness, off against on.
inline Words off_against_on(const Words& more) {
  return AssayTest::comparison(AssayTest::printed(
      Words{"--site", "site.toml", "--collectives", "off,on", "--names", "off,on", "--pairs", "2",
            "--warmup", "0", "--health", "off", "./witness", "./witness"} +
      more));
}

inline void expect_only_on_offloaded(const Reply& reply) {
  ASSERT_EQ(reply.status, 0) << reply.err;
  EXPECT_EQ(reply.primary()["pairs"], 2);
  for (const char* part : {"best", "worst"})
    EXPECT_EQ(reply.primary()[part], Json::parse(R"({"off": 2, "on": 1})"));
}

}  // namespace assay::test

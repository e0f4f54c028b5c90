#pragma once

#include "support/assay.hpp"

// For tests of programs/deadlock.c.
namespace assay::test {

inline std::string deadlock_program(const std::string& mpi) {
  return ASSAY_BUILD_DIR "/examples/deadlock-" + mpi;
}

/// Runs `words(time-out)`, and again with more time if the machine was too busy to start the ranks.
inline Reply timed_out(const AssayTest& test, std::size_t ranks, int seconds,
                       const std::function<Words(const std::string&)>& words) {
  for (int attempt = 1;; ++attempt, seconds *= 3) {
    std::filesystem::remove(test.dir / "ready");
    Reply reply = test.assay(words(std::to_string(seconds) + "s"));
    if (test.lines_in("ready") >= ranks || attempt == 3) return reply;
  }
}

/// `assay stacks --json`, once the ranks have settled where `finding` has them.
inline Json live_stacks(const AssayTest& test, std::size_t ranks, const Words& flags,
                        const std::string& finding) {
  EXPECT_TRUE(eventually([&] { return test.lines_in("ready") == ranks; }));
  const Reply reply = test.assay(Words{"stacks", "--json"} + flags);
  EXPECT_EQ(reply.json()["finding"], finding) << reply.out << reply.err;
  return reply.json();
}

}  // namespace assay::test

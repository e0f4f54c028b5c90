#pragma once

#include <algorithm>
#include <optional>

#include "support/assay.hpp"

// Real gdb as an MPIR tool, on any fixture that drives Assay. The ranks are reporter.c.
namespace assay::test {

inline const Words batch_gdb{"gdb", "-nx", "-q", "-batch"};

inline std::string reporter(const std::string& mpi) {
  return ASSAY_BUILD_DIR "/examples/reporter-" + mpi;
}

/// The flags that have `--rank`'s gdb run these commands and leave.
inline Words gdb_doing(const Words& commands) {
  Words flags{"--gdb-arg=-nx", "--gdb-arg=-batch"};
  for (const std::string& command : commands)
    base::append(flags, {"--gdb-arg=-ex", "--gdb-arg=" + command});
  return flags;
}

/// What follows `prefix` in the lines that begin with it, sorted.
inline Words lines_after(const std::string& prefix, const std::string& text) {
  Words lines;
  for (const std::string_view line : base::split(text, '\n')) {
    if (line.starts_with(prefix) && !line.empty()) lines.emplace_back(line.substr(prefix.size()));
  }
  std::ranges::sort(lines);
  return lines;
}

template <typename Fixture>
class WithGdb : public Fixture {
 public:
  void SetUp() override {
    if (!base::find_program("gdb")) GTEST_SKIP() << "gdb is not installed";
    Fixture::SetUp();
    // LeakSanitizer needs ptrace for itself, and aborts a process that is traced already.
    this->variables["ASAN_OPTIONS"] = "detect_leaks=0";
    this->variables["DEBUGINFOD_URLS"] = "";
    this->dir.write("table.gdb", R"gdb(
printf "state %d\n", MPIR_debug_state
set $rank = 0
while $rank < MPIR_proctable_size
  set $p = MPIR_proctable[$rank]
  printf "entry %d %s %d %s\n", $rank, $p.host_name, $p.pid, $p.executable_name
  set $rank = $rank + 1
end
)gdb");
  }

  /// `assay debug WORDS` under gdb, which runs `commands` at the first MPIR_Breakpoint.
  Reply under_gdb(const Words& commands, const Words& words) const {
    Words argv = batch_gdb + Words{"-ex", "break MPIR_Breakpoint", "-ex", "run"};
    for (const std::string& command : commands) base::append(argv, {"-ex", command});
    return this->shell(base::quote_all(argv + Words{"--args", assay_program, "debug"} + words));
  }

  void await_reports(const Background& job, std::size_t ranks) const {
    eventually([&] { return this->lines_in("reports") == ranks || !is_alive(job.pid()); });
    if (this->lines_in("reports") != ranks) throw std::runtime_error("no ranks: " + job.err());
  }

  void expect_table_as_reported(const Reply& gdb, std::size_t ranks) const {
    EXPECT_EQ(lines_after("state ", gdb.out), Words{"1"}) << gdb.out << gdb.err;
    EXPECT_EQ(this->lines_in("reports"), ranks) << gdb.err;
    EXPECT_EQ(lines_after("entry ", gdb.out), lines_after("", this->dir.read("reports")));
    EXPECT_EQ(this->lines_in("finished"), ranks) << gdb.err;
  }

  void check_launch_mode(const Words& launch, std::size_t ranks) const {
    const Reply gdb = under_gdb(
        {"source table.gdb", "shell sleep 0.3; cat entered >early; touch go", "continue"}, launch);
    EXPECT_TRUE(this->exists("early"));
    EXPECT_EQ(this->dir.read("early"), "") << "a rank reached main while it was held";
    expect_table_as_reported(gdb, ranks);
    EXPECT_THAT(gdb.out, testing::HasSubstr("exited normally")) << gdb.err;
  }

  /// `job` starts the ranks, and `choice` tells `assay debug` of them.
  void check_attach_mode(const base::Command& job, const Words& choice, std::size_t ranks) const {
    Background running(job, this->dir / "job");
    await_reports(running, ranks);
    const Reply gdb = under_gdb({"source table.gdb", "kill"}, choice);
    this->dir.write("go", "");
    const Reply ended = running.wait();
    EXPECT_EQ(ended.status, 0) << ended.err;
    expect_table_as_reported(gdb, ranks);
  }

  /// Fields of the rank's own report: rank, host, pid, executable.
  Words report_of(int rank) const {
    const std::string line =
        lines_after(std::to_string(rank) + " ", this->dir.read("reports")).at(0);
    Words fields{std::to_string(rank)};
    for (const std::string_view word : base::words(line)) fields.emplace_back(word);
    return fields;
  }
};

}  // namespace assay::test

#include <cmath>
#include <map>

#include <fmt/format.h>

#include "support/assay.hpp"

namespace assay::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

class BenchmarkRows : public AssayTest {
 public:
  using Ratios = std::map<std::string, double>;

  BenchmarkRows() { variables["XDG_CONFIG_HOME"] = dir / "config"; }

  Reply analyzed(const std::string& old_text, const std::string& new_text,
                 const Words& flags = {}) {
    dir.write("old", old_text);
    dir.write("new", new_text);
    return assay(Words{"analyze", "--json", "old", "new"} + flags);
  }

  Reply compared(const std::string& reader, const std::string& old_text,
                 const std::string& new_text) {
    dir.write("old", old_text);
    dir.write("new", new_text);
    return compare(
        {"--fresh", "--warmup", "0", "--pairs", "10", "--metric", reader, "cat old", "cat new"});
  }

  static std::map<std::string, Json> rows_in(const Reply& reply) {
    std::map<std::string, Json> rows;
    reply.primary();
    const Json results = reply.json()["results"];
    for (const Json& row : results) {
      if (row["primary"] == true) rows[row["case"].get<std::string>()] = row;
    }
    return rows;
  }

  static void expect_ratios(const Reply& reply, const Ratios& expected) {
    Ratios found;
    for (const auto& [name, row] : rows_in(reply)) {
      if (!row["ratio"].is_null()) found[name] = std::round(row["ratio"].get<double>() * 100) / 100;
    }
    EXPECT_EQ(found, expected);
  }

  /// Both saved and live.
  void expect_both(const std::string& reader, const std::string& old_text,
                   const std::string& new_text, const Ratios& expected) {
    SCOPED_TRACE(new_text);
    expect_ratios(analyzed(old_text, new_text), expected);
    expect_ratios(compared(reader, old_text, new_text), expected);
  }

  /// Six runs near `value`, each as `write` has it.
  static std::string six(double value, const std::function<std::string(double)>& write) {
    std::string text;
    for (int run = 0; run < 6; ++run) text += write(value * (1 + run * 1e-4));
    return text;
  }

  static std::string ior(const std::string& options, double rate, int transfer = 256) {
    return fmt::format(
        "IOR-3.3.0: MPI Coordinated Test of Parallel I/O\n{}\n"
        "access bw(MiB/s) block(KiB) xfer(KiB) iter\nwrite {} 1024 {} 0\nSummary of all tests:\n",
        options, rate, transfer);
  }

  static std::string go(const std::string& labels, const std::string& name, double time) {
    return labels + "\n" + six(time, [&](double run) {
             return fmt::format("Benchmark{} 9 {} ns/op\n", name, run);
           });
  }

  static Json jmh(const char* mode, const char* size, const char* unit, double score,
                  int forks = 6) {
    Json data = Json::array();
    for (int fork = 0; fork < forks; ++fork)
      data.push_back(Json::array({score * 0.9, score * (1.1 + fork * 1e-4), score}));
    return {{"benchmark", "a.B.c"},
            {"mode", mode},
            {"threads", 1},
            {"params", {{"n", size}}},
            {"primaryMetric", {{"score", score}, {"scoreUnit", unit}, {"rawData", data}}}};
  }

  static std::string pytest(const char* id, double mean) {
    Json data = Json::array();
    for (int round = 0; round < 100; ++round) data.push_back(mean * (1 + (round - 50) * 1e-5));
    const Json result{
        {"fullname", "t.py::test_f[x]"},
        {"params", {{"n", id}, {"f", fmt::format("<function f at 0x{}>", ++address)}}},
        {"stats", {{"mean", mean}, {"data", data}}}};
    return Json{{"benchmarks", Json::array({result})}}.dump(2);
  }

  static inline int address = 0;
};

TEST_F(BenchmarkRows, TestsThatDifferInAnOptionAreSeparateRows) {
  for (const auto& [one, other] : std::vector<std::pair<std::string, std::string>>{
           {"api=HDF5", "api=POSIX"},
           {"tasks=4", "tasks=8"},
           {"access=file-per-process", "access=single-shared-file"},
           {"Command line=ior -e", "Command line=ior"}}) {
    const auto line = [](std::string option) { return option.replace(option.find('='), 1, " : "); };
    expect_both("ior", ior(line(one), 100) + ior(line(other), 800),
                ior(line(other), 200) + ior(line(one), 100),
                {{one + "/write", 1}, {other + "/write", 0.25}});
  }
}

TEST_F(BenchmarkRows, ARowIsMatchedWhateverElseEachFileHolds) {
  const auto imb = [](int processes, double time) {
    return fmt::format(
        "# Benchmarking Bcast\n# #processes = {}\n#bytes #repetitions t[usec]\n8 9 {}\n", processes,
        time);
  };
  const auto nccl = [](const char* type, double time) {
    return fmt::format("# size count type redop time\n8 2 {} sum {}\n", type, time);
  };
  const std::vector<std::tuple<std::string, std::string, std::string>> cases{
      {go("pkg: x", "Get", 10), go("pkg: y", "Get", 90) + go("pkg: x", "Get", 20), "x/Get"},
      {go("pkg: x", "Get", 10) + go("pkg: y", "Get", 90), go("pkg: y", "Get", 180), "y/Get"},
      {go("goarch: arm", "A", 10), go("goarch: x86", "A", 1) + go("goarch: arm", "A", 20),
       "goarch=arm/A"},
      {imb(4, 10), imb(2, 1) + imb(4, 20), "Bcast/4/8"},
      {nccl("half", 10), nccl("float", 1) + nccl("half", 20), "half/sum/8"},
      {ior("api : POSIX", 10), ior("api : HDF5", 1) + ior("api : POSIX", 20), "api=POSIX/write"}};
  for (const auto& [old_text, new_text, name] : cases)
    expect_ratios(analyzed(old_text, new_text), {{name, 2}});
}

TEST_F(BenchmarkRows, FilesOfDifferentTestsAreComparedOnlyWhenAsked) {
  for (const auto& [text, cause] : std::vector<std::pair<std::string, std::string>>{
           {ior("api : HDF5", 20), "api of write is HDF5 in new and POSIX in old"},
           {ior("api : POSIX", 20, 4), "xfer(KiB) is 4 in new and 256 in old"}}) {
    const Reply reply = analyzed(ior("api : POSIX", 10), text);
    EXPECT_EQ(reply.status, 2);
    EXPECT_THAT(reply.err, AllOf(HasSubstr(cause), HasSubstr("--arms file")));
    expect_ratios(analyzed(ior("api : POSIX", 10), text, {"--arms", "file"}), {{"write", 2}});
  }
}

TEST_F(BenchmarkRows, WhatOnlyDescribesARunSeparatesNoRows) {
  expect_both("go", go("cpu: x\ndate: 1", "A", 10) + go("date: 2", "A", 10),
              go("cpu: y\npkg: p", "A", 20) + go("hint: slow disk", "A", 20), {{"A", 2}});
  expect_both("ior", ior("test filename : /a/f", 10), ior("test filename : /b/f", 20),
              {{"write", 2}});
  expect_both(
      "osu", "# OSU MPI Latency Test v5.7\n# Size  Latency (us)\n8  1.0\n",
      "# OSU MPI Latency Test v7.4\n# Datatype: MPI_CHAR.\n# Size  Avg Latency(us)\n8  2.0\n",
      {{"8", 2}});
}

TEST_F(BenchmarkRows, BenchmarksOfOneNameAreSeparateRows) {
  const auto json = [](const char* key, int first, double time) {
    return fmt::format(R"({{"benchmarks": [{{"name": "B", "{0}": {1}, "real_time": {3}}},
                           {{"name": "B", "{0}": {2}, "real_time": 9000}}]}})",
                       key, first, first + 1, time);
  };
  const auto csv = [](double time) {
    return fmt::format(
        "name,iterations,real_time,cpu_time,time_unit\n\"B\",9,{},1,ns\n"
        "\"B\",5,9,1,us\n",
        time);
  };
  const auto console = [](double time) {
    std::string text = "Benchmark Time CPU Iterations\n";
    for (const double own : {time, 9000.0}) {
      for (const char* name : {"B", "B", "B_mean", "B_stddev"})
        text += fmt::format("{} {} ns 1 ns 9\n", name, own);
    }
    return text;
  };
  const Ratios twins{{"B #1", 2}, {"B #2", 1}};
  expect_both("gbench", json("family_index", 0, 100), json("family_index", 4, 200), twins);
  expect_both("gbench", csv(100), csv(200), twins);
  expect_both("gbench", console(100), console(200), twins);
  expect_both("gbench", json("threads", 1, 100), json("threads", 1, 200),
              {{"threads=1/B", 2}, {"threads=2/B", 1}});
  EXPECT_THAT(analyzed(R"({"benchmarks": [{"name": "B", "real_time": 1}]})", csv(1)).err,
              HasSubstr("'B' cannot be matched: there are 2 in new and 1 in old"));
}

TEST_F(BenchmarkRows, ARowThatTheProgramGaveUpOnIsAFailedRun) {
  const std::string head = "# Benchmarking Bcast\n#bytes #repetitions t[usec]\n8 9 1.0\n";
  const std::string good =
      six(5, [&](double time) { return fmt::format("{}64 9 {}\n", head, time); });
  for (const char* words : {"time-out.; Time limit is over", "out-of-mem.; needed X=  2.000 GB",
                            "int-overflow.; The production rank*size caused int overflow"}) {
    const std::string bad = six(1, [&](double) { return head + "  64 " + words + "\n"; });
    auto rows = rows_in(analyzed(good, good + bad));
    EXPECT_EQ(rows["64"]["failures"]["new"], 6);
    EXPECT_NE(rows["64"]["verdict"], "equivalent");
    EXPECT_EQ(rows["8"]["failures"]["new"], 0);
    EXPECT_THAT(compared("imb", bad, bad).err, AllOf(HasSubstr("gave up"), HasSubstr(words)));
  }
}

TEST_F(BenchmarkRows, JmhsForksAreRunsAndItsThroughputIsBetterWhenHigher) {
  const Json old_results{jmh("thrpt", "1", "ops/s", 1000), jmh("avgt", "1", "us/op", 5),
                         jmh("avgt", "2", "us/op", 9)};
  const Json new_results{jmh("avgt", "2", "ns/op", 9000), jmh("avgt", "1", "us/op", 10),
                         jmh("thrpt", "1", "ops/ms", 2)};
  expect_both("jmh", old_results.dump(4), new_results.dump(),
              {{"a.B.c/n=1/mode=thrpt/threads=1", 2},
               {"a.B.c/n=1/mode=avgt/threads=1", 2},
               {"a.B.c/n=2/mode=avgt/threads=1", 1}});
  auto rows = rows_in(analyzed(old_results.dump(), new_results.dump()));
  EXPECT_EQ(rows["a.B.c/n=1/mode=thrpt/threads=1"]["verdict"], "better");
  EXPECT_EQ(rows["a.B.c/n=1/mode=avgt/threads=1"]["verdict"], "worse");
  EXPECT_EQ(rows["a.B.c/n=1/mode=avgt/threads=1"]["runs"]["new"], 6);

  const Reply one_fork = analyzed(Json::array({jmh("avgt", "1", "us/op", 5, 1)}).dump(),
                                  Json::array({jmh("avgt", "1", "us/op", 6, 1)}).dump());
  EXPECT_EQ(one_fork.primary()["verdict"], "undecided");
  EXPECT_THAT(one_fork.out, HasSubstr("pass -f 10"));

  dir.write("both", Json{jmh("avgt", "1", "us/op", 5), jmh("avgt", "2", "us/op", 10)}.dump());
  expect_ratios(assay({"analyze", "--json", "--arms", "n", "both"}),
                {{"a.B.c/mode=avgt/threads=1", 2}});
}

TEST_F(BenchmarkRows, PytestsRoundsAreRunsOnlyForOneProcessAnArm) {
  expect_both("pytest", pytest("1", 1e-3), pytest("1", 2e-3), {{"t.py::test_f[x]", 2}});
  const Json rounds = analyzed(pytest("1", 1e-3), pytest("1", 2e-3)).primary();
  EXPECT_EQ(rounds["verdict"], "worse");
  EXPECT_EQ(rounds["runs"]["new"], 20);
  EXPECT_EQ(analyzed(pytest("1", 1) + pytest("1", 1), pytest("1", 2) + pytest("1", 2))
                .primary()["runs"]["new"],
            2);
  EXPECT_THAT(analyzed(pytest("1", 1), pytest("2", 1)).err,
              HasSubstr("different benchmarks: n of"));
}

TEST_F(BenchmarkRows, AMetricThatWasAskedForLosesNoRun) {
  const std::string text = "BenchmarkA 1 5 ns/op 2 hits\n";
  EXPECT_THAT(analyzed(text, text + "BenchmarkA 1 5 ns/op NaN hits\n", {"--metric", "hits"}).err,
              HasSubstr("new:2: a result is no number"));
}

class TraceAndApp : public AssayTest {};

TEST_F(TraceAndApp, AnImpossibleMeasurementCostsATraceNoTask) {
  for (const char* cells : {"900,-24,1.0,5", "-1.2s,-3ms,1.0%,5 MB", "900,0,NaN,-1"}) {
    dir.write("trace.csv", fmt::format("name,status,submit,duration,realtime,%cpu,peak_rss\n"
                                       "A (s1),COMPLETED,1700000000000,50,40,9.0,5\n"
                                       "B (s1,s2),COMPLETED,1700000006000,{0}\n"
                                       "C,COMPLETED,1700000006000,{0}\n",
                                       cells));
    EXPECT_EQ(assay({"workflow", "trace", "--json", "trace.csv"}).json()["completed"], 3) << cells;
  }
}

TEST_F(TraceAndApp, WhatIsNoAppEntryPointsToEntriesAndExe) {
  shell("cp /bin/true binary; mkdir build; echo 'run 100' >in.lj");
  dir.script("job.sh", "true");
  dir.write("e.toml", "[[arm]]\ncommand = 'true'\n");
  for (const char* name : {"./binary", "binary", "sleep", "./job.sh", "./build", "./in.lj",
                           "./binary -n 4", "e.toml"}) {
    const Reply reply = assay({"scale", name});
    EXPECT_EQ(reply.status, 2);
    EXPECT_THAT(reply.err, AllOf(HasSubstr("not an app entry"), HasSubstr("--exe"))) << name;
  }
  EXPECT_THAT(assay({"compare", "--app", "./binary", "a", "b"}).err, HasSubstr("not an app entry"));
}

}  // namespace
}  // namespace assay::test

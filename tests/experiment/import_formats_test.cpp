#include <fmt/format.h>
#include <gmock/gmock.h>

#include "base/text.hpp"
#include "experiment/import/import.hpp"
#include "experiment/spec/options.hpp"
#include "support/temp_dir.hpp"
#include "support/thrown.hpp"

namespace assay::experiment {
namespace {

class ImportFormats : public testing::Test {
 protected:
  using Texts = std::vector<std::string>;
  using Flags = std::vector<std::pair<std::string, std::string>>;

  /// The files are named f0, f1...
  History load(const Texts& texts, const Flags& flags = {}) const {
    Texts files;
    for (const auto& text : texts)
      files.push_back(folder.write(fmt::format("f{}", files.size()), text));
    base::Layer layer;
    for (const auto& [name, value] : flags) layer[name].push_back({value, "--" + name});
    return import_files(files, resolve_import({{layer, base::default_layer(analyze_options())}}));
  }

  /// Unpaired runs as `metric/case: arm=1,2 arm=3,x`, and pairs as `(arm=1 arm=x)` in their order.
  std::string shown(const Texts& texts, const Flags& flags = {}) const {
    const History history = load(texts, flags);
    const Design& design = history.design;
    Texts parts;
    for (const Pair& pair : history.scales.at(0).pairs) {
      Texts runs;
      for (const auto& run : pair.runs) {
        Texts values;
        for (const auto& metric : run.metrics) values.push_back(fmt::format("{}", metric.min));
        runs.push_back(design.arms[run.arm] + "=" + (run.failure ? "x" : base::join(values, ",")));
      }
      parts.push_back("(" + base::join(runs, " ") + ")");
    }
    for (std::size_t i = 0; i < history.scales.at(0).unpaired.size(); ++i) {
      const Metric& metric = design.metrics[i];
      parts.push_back(metric.name + (metric.row ? "/" + metric.row->name : "") + ":");
      for (std::size_t arm = 0; arm < design.arms.size(); ++arm) {
        Texts values;
        for (const auto& run : history.scales[0].unpaired[i].arms[arm])
          values.push_back(run ? fmt::format("{}", *run) : "x");
        parts.push_back(design.arms[arm] + "=" + base::join(values, ","));
      }
    }
    return base::join(parts, " ");
  }

  void expect_refusal(const Texts& texts, const std::string& part, const Flags& flags = {}) const {
    std::string said;
    try {
      load(texts, flags);
    } catch (const base::Error& error) {
      EXPECT_EQ(error.exit(), base::Exit::usage);
      said = error.what() + (" | " + error.fix());
    }
    EXPECT_THAT(said, testing::HasSubstr(part)) << texts[0];
  }

  static std::string block(const std::string& header, const Texts& samples) {
    std::string text = "=== " + header + " ===\n";
    for (const auto& sample : samples)
      text += "n1:1:1 [0] NCCL INFO Bootstrap timings total " + sample + " (create 9)\n";
    return text;
  }

  const test::TempDir folder;
};

TEST_F(ImportFormats, ALongTableReadsTheSameHoweverItWasSaved) {
  for (const char* text : {
           "arm,value\nold,1.5\nnew,2\nold,3\n",
           "Timings, March\n\nARM;Value\r\nold;1,5\r\n;\r\nnew;2\r\nOld;3\r\n",
           "value\tvariant\trun\n2\tnew\t1\n1.5\told\t1\n3\told\t2\n",
           "| compiler | t (ms) |\n|--|--|\n| old | 1500 |\n| new | 2000 |\n| old | 3000 |\n",
           ",arm,nodes,value,unit\n0,old,4,1500,ms\n1,new,4,2,s\n2,old,4,3,s\n",
           "# by hand\narm   time\nold   1.5\nnew   2\nold   3\n",
       }) {
    EXPECT_EQ(shown({text}), "value: old=1.5,3 new=2") << text;
  }
  EXPECT_EQ(shown({"version,time\n1.2,5\n1.3,6\n"}), "value: 1.2=5 1.3=6");
  EXPECT_EQ(shown({"x86,arm\n5,6\n"}), "(x86=5 arm=6)");
}

TEST_F(ImportFormats, ALongTableHasPairsOnlyByItsPairColumn) {
  const std::string text = "pair,order,arm,value\n1,1,new,1\n2,2,new,inf\n1,2,old,2\n2,1,old,3\n";
  EXPECT_EQ(shown({text}), "(new=1 old=2) (old=3 new=x)");
  EXPECT_TRUE(load({text}).design.randomised);
  EXPECT_EQ(shown({text}, {{"unpaired", "true"}}), "value: old=2,3 new=1,x");
  EXPECT_EQ(shown({"pair,order,arm,value\n1,BA,a,1\n1,BA,b,2\n"}), "(b=2 a=1)");
  expect_refusal({text + "3,1,old,4\n"}, "f0:6: the pair has no value for new");
  expect_refusal({text + "2,3,old,4\n"}, "f0:6: the pair has a second value for old");
  expect_refusal({"pair,order,arm,value\n1,BA,new,1\n1,BA,old,2\n"}, "does not say when new ran");
}

TEST_F(ImportFormats, CasesAndMetricsStayApart) {
  const std::string text =
      "arm,case,metric,value\na,x,t,1s\na,x,m,5B\na,y,T,2s\nb,y,t,3s\nb,x,t,4s\nb,x,m,6B\n";
  EXPECT_EQ(shown({text}), "t/x: a=1 b=4 t/y: a=2 b=3 m/x: a=5 b=6");
  EXPECT_EQ(shown({text}, {{"metric", "m"}}), "m/x: a=5 b=6");
  EXPECT_EQ(shown({"size,a,b\n8,1,2\n16,3,4\n8,5,6\n"}), "value/8: a=1,5 b=2,6 value/16: a=3 b=4");
  EXPECT_EQ(shown({"pair,case,a,b\n1,x,1,2\n1,y,3,4\n"}), "(a=1,3 b=2,4)");
  expect_refusal({text + "b,x,t,4B\n"}, "f0:8 gives its values in B");
}

TEST_F(ImportFormats, EachMetricHasTheDirectionOfItsUnitOrName) {
  const Texts table{
      "arm,metric,value\na,io,1 GB/s\nb,io,2 GB/s\na,speedup,1\nb,speedup,2\na,t,1\nb,t,2\n"};
  const auto higher = [&](const Flags& flags) {
    std::string marks;
    const History history = load(table, flags);
    for (const Metric& metric : history.design.metrics)
      marks += metric.higher_is_better ? '+' : '-';
    return marks;
  };
  EXPECT_EQ(higher({}), "++-");
  EXPECT_EQ(higher({{"lower-is-better", "io"}, {"higher-is-better", "t"}}), "-++");
}

TEST_F(ImportFormats, TheOrderStillMeansTheColumnsWhenTheBaselineMoves) {
  const Texts table{"order,new,old\nAB,1,2\nBA,3,4\n"};
  EXPECT_THAT(load(table).design.arms, testing::ElementsAre("old", "new"));
  EXPECT_EQ(shown(table), "(new=1 old=2) (old=4 new=3)");
}

TEST_F(ImportFormats, AnArmsValuesAreNeverTakenForTheNamesOfArms) {
  EXPECT_EQ(shown({"control,treatment\n1,2\n3,4\n"}),
            "(control=1 treatment=2) (control=3 treatment=4)");
  EXPECT_EQ(shown({"pair,old,result\n1,1,2\n"}), "(old=1 result=2)");
  const Texts doubtful{"group,t\n1,5\n2,6\n"};
  expect_refusal(doubtful, "--from long if they name arms");
  EXPECT_EQ(shown(doubtful, {{"from", "long"}}), "value: 1=5 2=6");
  EXPECT_EQ(shown(doubtful, {{"from", "wide"}}), "(group=1 t=5) (group=2 t=6)");
  expect_refusal({"time,wall\n1,2\n"}, "--from wide");
}

TEST_F(ImportFormats, LabelsAndSummariesAreNoArms) {
  for (const std::string name : {"seed", "run"})
    expect_refusal({name + ",a,b\n4,1,2\n16,3,4\n"}, "seems to label the rows");
  EXPECT_EQ(shown({"nodes,a,b\n4,1,2\n16,3,4\n"}, {{"column", "case=nodes"}}),
            "value/4: a=1 b=2 value/16: a=3 b=4");
  EXPECT_EQ(shown({"ranks,threads\n1.5,2.5\n"}), "(ranks=1.5 threads=2.5)");
  expect_refusal({"arm,value\na,1\nb,2\nmedian,1.5\n"}, "marks a summary");
}

TEST_F(ImportFormats, HyperfinesExportBelowALineOfTextIsNoTable) {
  expect_refusal({"# today\n"
                  R"({"results": [{"command": "a", "times": [1, 2]}]})"},
                 "--export-json");
}

TEST_F(ImportFormats, ColumnsOfUnequalLengthAndListsAreNotPaired) {
  EXPECT_EQ(shown({"a,b\n1,2\n,3\n,inf\n"}), "value: a=1 b=2,3,x");
  EXPECT_EQ(shown({"a;b\n1,5;2\n3\n"}), "value: a=1.5,3 b=2");
  EXPECT_EQ(shown({"time\n1,5\n2\n", "3\n4\n"}), "value: f0=1.5,2 f1=3,4");
  expect_refusal({"a  b\n1  2\n   3\n"}, "unequal length need a separator");
}

TEST_F(ImportFormats, AnAmbiguousTableNamesTheFlagThatSettlesIt) {
  const auto settled = [&](const Texts& texts, const std::string& flag, const std::string& value) {
    expect_refusal(texts, "--" + flag);
    return shown(texts, {{flag, value}});
  };
  EXPECT_EQ(settled({"a\tb\n1,234\t2,345\n"}, "decimal", "point"), "(a=1234 b=2345)");
  EXPECT_EQ(settled({"1,5\n", "2,5\n"}, "decimal", "comma"), "value: f0=1.5 f1=2.5");
  EXPECT_EQ(settled({"a:b\n1:2\n"}, "separator", ":"), "(a=1 b=2)");
  EXPECT_EQ(settled({"a,b\n,2\n1,3\n"}, "unpaired", "true"), "value: a=1 b=2,3");
  EXPECT_EQ(settled({"run,a,b\n1,2,3\n2,4,5\n"}, "column", "pair=run"), "(a=2 b=3) (a=4 b=5)");
  EXPECT_EQ(settled({"arm,q,value\na,1,2\nb,1,3\na,2,4\nb,2,5\n"}, "column", "case=q"),
            "value/1: a=2 b=3 value/2: a=4 b=5");
  EXPECT_EQ(settled({"stage,old,new\nx,1,2\ny,3,4\n"}, "column", "case=stage"),
            "value/x: old=1 new=2 value/y: old=3 new=4");
}

TEST_F(ImportFormats, WhatHoldsNothingToCompareIsRefused) {
  expect_refusal({"arm,value\na,1\na,2\n"}, "nothing to compare");
  expect_refusal({"arm,case,value\na,x,1\nb,y,2\n"}, "did not do the same work");
  expect_refusal({"BenchmarkA 1 5 ns/op\nBenchmarkB 1 6 ns/op\n"}, "--arms benchmark");
  expect_refusal({"arm,value\na,1\nb,2\nTotal,3\n"}, "marks a summary");
  expect_refusal({"command,mean,stddev\nx,1,2\ny,3,4\n"}, "--export-json");
  expect_refusal({R"({"a": 1})"}, "is JSON, but neither");
  expect_refusal({"a,b\n1,2\n", "BenchmarkA 1 5 ns/op\n"}, "f1 as go");
  expect_refusal({"a,b\n1,2\n,3\n"}, "--replay needs pairs", {{"replay", "true"}});
  expect_refusal({"a,b\n1,2\n"}, "--reduce does not apply", {{"reduce", "min"}});
}

TEST_F(ImportFormats, HyperfinesRunsFailByExitCodeAndItsMemoryCountsOnlyIfItFalls) {
  const auto exported = [](int peak) {
    return fmt::format(R"({{"results": [
      {{"command": "ls -r", "times": [1, 2], "exit_codes": [0, null], "memory_usage_byte": [7, 8]}},
      {{"command": "ls -R", "times": [3], "exit_codes": [0], "memory_usage_byte": [{}]}}]}})",
                       peak);
  };
  EXPECT_EQ(shown({exported(8)}), "wall: ls -r=1,x ls -R #2=3");
  EXPECT_EQ(shown({exported(5)}, {{"metric", "memory"}}), "memory: ls -r=7,x ls -R #2=5");
  expect_refusal({exported(8)}, "inherits the peak", {{"metric", "memory"}});
  EXPECT_EQ(shown({exported(8), exported(8)}),
            "wall/ls -r: f0=1,x f1=1,x wall/ls -R #2: f0=3 f1=3");
  EXPECT_EQ(shown({exported(8), exported(8)}, {{"arms", "command"}}),
            "wall: ls -r=1,x,1,x ls -R #2=3,3");
}

TEST_F(ImportFormats, BrokenJsonIsRefused) {
  const std::string start = R"({"results": [{"command": "a", )";
  expect_refusal({start + R"("times": [1, )"}, "parse error at line 1");
  expect_refusal({start + R"("mean": 1}]})"}, "has no times");
  expect_refusal({start + R"("times": [1, "2"]}]})"}, "no number for run 2");
  expect_refusal({start + R"("times": [1, 2], "exit_codes": [0]}]})"}, "do not match");
  expect_refusal({start + R"("times": )" + std::string(100'000, '[')},
                 "nested over the limit of 64 levels");
}

TEST_F(ImportFormats, GosKeysAndNamesCanTellTheArmsApart) {
  const std::string names = "BenchmarkE/f=json-4 1 2e9 ns/op\nBenchmarkE/f=gob-4 1 3e9 ns/op\n";
  EXPECT_EQ(shown({names}, {{"arms", "f"}}), "ns/op/E-4: json=2 gob=3");
  EXPECT_EQ(shown({names}, {{"arms", "benchmark"}}), "ns/op: E/f=json-4=2 E/f=gob-4=3");
  const std::string keys =
      "cpu: x\nnote: z\nBenchmarkA 1 2 hops\ncpu: y\nnote: a\nBenchmarkA 1 3 hops\n";
  expect_refusal({keys}, "differ in cpu, note");
  EXPECT_EQ(shown({keys}, {{"arms", "note"}}), "hops/A: z=2 a=3");
}

TEST_F(ImportFormats, LogsPairByNumberAndTimeAcrossRestartsAndRotation) {
  const std::string rotated =
      block("iter 1 on t=10", {"1", "2"}) + block("iter 2 on t=40", {"3", "4"});
  const std::string on =
      block("iter 1 on t=100", {"9", "9"}) + block("iter 1 on t=210", {"5", "6"}) +
      block("failed iter 2 on rc=124 t=220", {"1", "1"}) + block("iter 3 on t=240", {"7"});
  const std::string off =
      block("iter 1 off t=20", {"12", "11"}) + block("iter 1 off t=200", {"13", "14"}) +
      block("iter 2 off t=230", {"15", "16"}) + block("iter 3 off t=250", {"17", "18"});
  const std::string pairs = "(on=1 off=11) (off=13 on=5) (on=x off=15) (on=x off=17)";
  EXPECT_EQ(shown({on, off, rotated}), pairs);
  EXPECT_EQ(shown({rotated + on, off, rotated}), pairs);

  folder.write("logs/on.log", on);
  folder.write("logs/off.log", off);
  folder.write("logs/on.log.bak-1", rotated);
  for (const Texts& operands :
       {Texts{folder / "logs"}, Texts{folder / "logs/on.log", folder / "logs/off.log"}}) {
    const History history = import_files(operands, {});
    EXPECT_THAT(history.design.arms, testing::ElementsAre("off", "on"));
    EXPECT_TRUE(history.design.randomised);
    EXPECT_EQ(history.scales.at(0).pairs.size(), 4);
    EXPECT_THAT(history.scales[0].caveats,
                testing::ElementsAre(testing::HasSubstr("failed: 1 run"),
                                     testing::HasSubstr("left out: 2 runs")));
  }
}

TEST_F(ImportFormats, LogsThatCannotBeReadSayWhy) {
  const std::string on = block("iter 1 on t=10", {"1"});
  expect_refusal({on}, "it has 1 arm");
  expect_refusal({on, block("iter 1 off t=9", {"0,5"})}, "f1:2: '0,5'");
  expect_refusal({on, "=== iter 1 off t="}, "f1:1: '=== iter 1 off t=' is not the whole header");
  expect_refusal({on, block("iter 2 off t=9", {"1"})}, "no two runs");
  expect_refusal({block("iter 1 on t=1", {}), block("iter 1 off t=2", {})}, "--metric");
}

}  // namespace
}  // namespace assay::experiment

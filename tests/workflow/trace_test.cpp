#include "workflow/trace/trace.hpp"

#include <algorithm>
#include <map>
#include <random>

#include <gmock/gmock.h>

#include "base/command.hpp"
#include "base/file.hpp"
#include "base/text.hpp"
#include "support/temp_dir.hpp"
#include "support/thrown.hpp"
#include "workflow/trace/cells.hpp"
#include "workflow/trace/layout.hpp"

namespace assay::workflow {
namespace {

using testing::HasSubstr;

struct KeptTask {
  std::string process;
  std::string key;
  Task task;  ///< its views are dead
};

std::vector<KeptTask> tasks_in(std::string_view text, const std::string& zone = "UTC",
                               std::size_t piece = std::string::npos) {
  std::vector<KeptTask> tasks;
  TraceReader reader("t.txt", {"name", zone});
  for (; !text.empty(); text.remove_prefix(std::min(piece, text.size()))) {
    reader.feed(text.substr(0, piece), [&](const Task& task) {
      tasks.push_back({std::string(task.process), std::string(task.key), task});
    });
  }
  return tasks;
}

std::string trace_refusal(const std::string& text, const std::string& zone = "UTC") {
  return test::thrown([&] { tasks_in(text, zone); });
}

// Written by Nextflow 24.10.0 in New York's zone.
std::string recorded_trace(const std::string& name) {
  return base::read_file(ASSAY_SOURCE_DIR "/tests/data/workflow/traces/" + name);
}

TEST(TraceCells, HumanAndRawUnitsAgree) {
  EXPECT_EQ(cells::seconds("331ms"), 0.331);
  EXPECT_EQ(cells::seconds("331"), 0.331);
  EXPECT_EQ(cells::seconds("3,6s"), 3.6);
  EXPECT_EQ(cells::seconds("1m 52s"), 112);
  EXPECT_EQ(cells::seconds("1d 3h 4s"), 97204);
  EXPECT_EQ(cells::bytes("850 B"), 850);
  EXPECT_EQ(cells::bytes("1.5 GB"), 1610612736);
  EXPECT_EQ(cells::percent("98.5%"), cells::percent("98.5"));
  for (const char* text : {"1761134488500", "1761134488500000", "1761134488500000000",
                           "1761134488.5", "2025-10-22T14:01:28.500+02:00"}) {
    EXPECT_NEAR(cells::date(text).value().seconds, 1761134488.5, 1e-6) << text;
  }
}

TEST(TraceCells, ATraceThatASpreadsheetSavedGivesTheSameTasks) {
  const auto tasks = tasks_in("Name , STATUS , Exit\n a (1), FAILED,1.37E+02 \n,,\n , , \n");
  ASSERT_EQ(tasks.size(), 1U);
  EXPECT_EQ(tasks[0].key, "a (1)");
  EXPECT_EQ(tasks[0].task.status, TaskStatus::failed);
  EXPECT_EQ(tasks[0].task.exit, 137);
  for (const char* text : {"1.5", "1e10", "nan", "inf"})
    EXPECT_FALSE(cells::exit_code(text)) << text;
}

TEST(TraceCells, AValueThatCouldMeanTwoThingsIsNone) {
  for (const char* text : {"1,234", "5 s", "1m52", "-3s", "1e3", "s", "1m "}) {
    EXPECT_FALSE(cells::seconds(text)) << text;
  }
  for (const char* text : {"01/02/2024 10:00:00", "2025-02-30 10:00:00", "2025-02-03", "45952.5",
                           "2025-02-03 24:00:00", "2025-02-03 10:00:00 PM"}) {
    EXPECT_FALSE(cells::date(text)) << text;
  }
}

TEST(Trace, DefaultFieldsGiveTheProcessAndTheCompletionUnderAnySeparator) {
  for (const char* separator : {"\t", ",", ";", " | ", " ", ":"}) {
    const auto tasks = tasks_in(
        base::join({"task_id", "name", "status", "exit", "submit", "duration", "peak_rss\n"},
                   separator) +
        base::join({"7", "A:B (x (y), \"z)", "FAILED", "-", "2025-10-22 12:01:28.500", "1m 2s",
                    "7 KB\r\n"},
                   separator));
    ASSERT_EQ(tasks.size(), 1) << separator;
    EXPECT_EQ(tasks[0].process, "A:B");
    EXPECT_EQ(tasks[0].key, "A:B (x (y), \"z)");
    EXPECT_EQ(tasks[0].task.exit, std::nullopt);
    EXPECT_EQ(tasks[0].task.start, std::nullopt);
    EXPECT_EQ(tasks[0].task.complete, 1761134550.5);
    EXPECT_EQ(tasks[0].task.peak_bytes, 7168);
  }
}

TEST(Trace, ARawZeroIsNoTime) {
  const auto tasks = tasks_in("name\tstatus\tstart\tcomplete\nA\tABORTED\t0\t0\n");
  EXPECT_EQ(tasks.at(0).task.start, std::nullopt);
  EXPECT_EQ(tasks.at(0).task.complete, std::nullopt);
}

TEST(Trace, ScriptsWithLineEndsAreReassembledAndTextAgreesWithRaw) {
  const auto text = tasks_in(recorded_trace("commas-script-inside.txt"), "America/New_York");
  const auto raw = tasks_in(recorded_trace("raw-resumed-script-last.txt"));
  ASSERT_EQ(text.size(), 5);
  ASSERT_EQ(raw.size(), 4);
  EXPECT_EQ(text[0].task.status, TaskStatus::failed);
  EXPECT_EQ(text[1].key, "SPLIT (a, b)");
  EXPECT_EQ(text[4].task.line, 18);
  EXPECT_EQ(raw[3].task.status, TaskStatus::cached);
  EXPECT_NEAR(text[4].task.complete.value(), 1798191369.735, 1e-6);
  EXPECT_NEAR(raw[3].task.complete.value(), 1798191369.735, 1e-6);
}

TEST(Trace, ACutAtAnyByteGivesWholeRowsOnly) {
  for (const char* name : {"commas-script-inside.txt", "raw-resumed-script-last.txt"}) {
    const std::string whole = recorded_trace(name);
    const auto all = tasks_in(whole);
    for (std::size_t size = 0; size <= whole.size(); ++size) {
      const auto some = tasks_in(whole.substr(0, size), "UTC", 1 + size % 7);
      ASSERT_LE(some.size(), all.size());
      for (std::size_t at = 0; at < some.size(); ++at) {
        ASSERT_EQ(some[at].task.complete, all[at].task.complete) << size;
        ASSERT_EQ(some[at].task.cpus, all[at].task.cpus) << size;
      }
    }
    EXPECT_EQ(tasks_in(whole, "UTC", 1).size(), all.size());
  }
}

TEST(Trace, AHalfWrittenLastLineIsLeftOutAndReported) {
  const test::TempDir dir;
  int rows = 0;
  const auto read = [&](const std::string& text) {
    return read_trace(dir.write("t", text), {}, [&](const Task&) { ++rows; });
  };
  EXPECT_TRUE(read("name\tstatus\texit\nA\tFAILED\t1\nA\tFAILED\t13"));
  EXPECT_EQ(rows, 1);
  EXPECT_FALSE(read("name\tstatus\n"));
  EXPECT_THAT(test::thrown([&] { read(""); }), HasSubstr("not a trace"));
}

TEST(Trace, ALocalTimeThatCameTwiceOrNeverIsRefused) {
  const auto at = [](const std::string& time) {
    return "name,status,submit\nA,NEW," + time + "\n";
  };
  const std::string zone = "Europe/Berlin";
  const std::filesystem::path zones = base::variable("TZDIR").value_or("/usr/share/zoneinfo");
  if (!exists(zones / zone)) GTEST_SKIP() << "tzdata is not installed";
  EXPECT_EQ(tasks_in(at("2025-10-26 01:59:59.000"), zone)[0].task.submit, 1761436799);
  EXPECT_EQ(tasks_in(at("2025-10-26 03:00:00.000"), zone)[0].task.submit, 1761444000);
  for (const char* time :
       {"2025-10-26 02:00:00.000", "2025-10-26 02:59:59.999", "2025-03-30 02:30:00.000"}) {
    EXPECT_THAT(trace_refusal(at(time), zone), HasSubstr("twice or never in Europe/Berlin"));
  }
  EXPECT_THAT(trace_refusal("", "Europe/Berln"), HasSubstr("no time zone"));
}

TEST(Trace, DamageIsRefusedWithItsLine) {
  EXPECT_THAT(trace_refusal("a,b\n"), HasSubstr("t.txt:1: the header 'a,b' has no column status"));
  EXPECT_THAT(trace_refusal("name,status,exit\nA,FAILED\n"), HasSubstr(":2: the row has 2 fields"));
  EXPECT_THAT(trace_refusal("name,status\nA,DONE\n"), HasSubstr(":2: status 'DONE'"));
  EXPECT_THAT(trace_refusal("name,status\n-,NEW\n"), HasSubstr(":2: name '-' is empty"));
  EXPECT_THAT(trace_refusal("name,status,submit\nA,NEW,22/10/25\n"), HasSubstr("trace.raw"));
  EXPECT_THAT(trace_refusal("name,tag,status\nA (x),y),z,NEW\n"), HasSubstr("several ways"));
  EXPECT_THAT(trace_refusal("name,env,status,script\n"), HasSubstr("put status before"));
  EXPECT_THAT(trace_refusal(std::string((1 << 20) + 1, 'x')), HasSubstr("1 MiB"));
  EXPECT_THAT(trace_refusal("name,script,status\nA," + std::string(5001, '\n')),
              HasSubstr("5,000 lines"));
}

TEST(Trace, AScriptDoesNotSwallowADamagedRow) {
  EXPECT_THAT(trace_refusal("task_id,name,script,status\n1,A,\nx\n,DONE\n2,A,\nx\n,FAILED\n"),
              HasSubstr(":2: the row does not fit"));
  EXPECT_THAT(trace_refusal("name,status,script\nA,FAILED,\nx\nA,DONE,\nx\n"),
              HasSubstr(":4: the row does not fit"));
}

// The statuses are counted a second way: as words between tabs.
TEST(Trace, EverySharedSampleIsRead) {
  const std::filesystem::path folder = ASSAY_SOURCE_DIR "/../shared/samples/workflow";
  if (!std::filesystem::exists(folder)) GTEST_SKIP() << "the shared samples are not here";
  int files = 0;
  for (const auto& entry : std::filesystem::directory_iterator(folder / "nextflow-traces")) {
    const std::string text = base::read_file(entry.path());
    std::map<TaskStatus, std::ptrdiff_t> counts;
    for (const KeptTask& row : tasks_in(text)) {
      ++counts[row.task.status];
      EXPECT_TRUE(row.task.status == TaskStatus::aborted || row.task.complete > row.task.submit);
    }
    const auto fields = base::split(text, '\t');
    for (const char* word : {"COMPLETED", "FAILED", "ABORTED", "CACHED"}) {
      EXPECT_EQ(counts[*cells::status(word)], std::ranges::count(fields, word)) << entry.path();
    }
    ++files;
  }
  EXPECT_GE(files, 13);
}

TEST(TraceCells, ARowIsCutAtEverySeparatorWhereverItFalls) {
  std::mt19937 random(1);
  const TraceLayout layout = layout_of("name\tstatus");
  // The others differ from a tab in one bit.
  const std::string letters =
      "\t\t\x08\x89"
      "a";
  for (std::size_t trial = 0; trial < 2000; ++trial) {
    std::string row(trial % 40, ' ');
    for (char& letter : row) letter = letters[random() % letters.size()];
    Cells cut;
    cut_row(layout, row, cut);
    ASSERT_EQ(cut.size(), std::ranges::count(row, '\t') + 1);
    ASSERT_EQ(base::join(std::vector<std::string>(cut.begin(), cut.end()), "\t"), row);
  }
}

TEST(TraceCells, ANumberOfAnyLengthIsExactAndHoldsDigitsAlone) {
  const std::string digits = "908172635443219";
  for (std::size_t size = 1; size <= digits.size(); ++size) {
    const std::string text = digits.substr(0, size);
    EXPECT_EQ(cells::number(text), std::stod(text));
    for (std::size_t at = 0; at < size; ++at) {
      for (const char other : {'/', ':', '?', '\xb5', '\xcf'}) {
        EXPECT_EQ(cells::number(std::string(text).replace(at, 1, 1, other)), std::nullopt);
      }
    }
  }
}

}  // namespace
}  // namespace assay::workflow

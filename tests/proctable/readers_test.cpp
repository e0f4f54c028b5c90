#include <gmock/gmock.h>

#include "proctable/tables.hpp"

namespace assay::proctable {
namespace {

const std::string tsv_header = "rank\thost\tlocal_id\tpid\texecutable\n";

void expect_refused(const std::string& text, const std::string& cause) {
  EXPECT_THAT(refusal(text), testing::AllOf(testing::StartsWith("2: cannot read the process table"),
                                            testing::HasSubstr(cause)))
      << text.substr(0, 300);
}

// One rank's compact form with `from` changed to `to`, and a checksum to match.
std::string compact_with(const std::string& from, const std::string& to) {
  std::string body =
      "assay.proctable/1 map=[[0,1,1,1]] hosts=n executables=a; programs=1:0 locals=1:0 pids=1:7 "
      "steps=";
  return sealed(body.replace(body.find(from), from.size(), to));
}

TEST(Refusal, ATableCutAtAnyByteIsRefused) {
  for (const Format format : {Format::compact, Format::json, Format::flux}) {
    const std::string text = written(sample_table(), format);
    for (std::size_t size = 0; size + 1 < text.size(); ++size)
      expect_refused(text.substr(0, size), "");
  }
}

TEST(Refusal, TsvCutWithinALineNeverGivesAWrongRow) {
  const Lines whole = lines_of(sample_table());
  const std::string text = written(sample_table(), Format::tsv);
  for (std::size_t size = 1; size < text.size(); ++size) {
    if (text[size - 1] != '\n' && text[size] != '\n') {
      expect_refused(text.substr(0, size), "");
    } else if (refusal(text.substr(0, size)).empty()) {
      EXPECT_THAT(lines_in(text.substr(0, size)), testing::IsSubsetOf(whole));
    }
  }
}

TEST(Refusal, ACompactTableWithAnyByteChangedIsRefused) {
  const std::string text = to_compact(sample_table());
  for (std::size_t at = 0; at < text.size(); ++at) {
    std::string changed = text;
    changed[at] ^= 1;
    expect_refused(changed, "");
  }
}

TEST(Refusal, AbsurdCountsAreRefusedWithoutBeingExpanded) {
  for (const std::string map : {"[[0,1,1000000000,1]]", "[[0,262144,8388608,8388608]]",
                                "[[0,1,8388608,1],[0,1,1,1]]", "[[0,1000,1000,1000]]"}) {
    expect_refused(compact_with("[[0,1,1,1]]", map), "limits of 1 to 8388608");
  }
  expect_refused(compact_with("[[0,1,1,1]]", "[[0,262145,1,1]]"), "limits of 1 to 262144");
  expect_refused(compact_with("hosts=n", "hosts=n[1-999999999999]"), "not one for each");
  expect_refused(compact_with("hosts=n", "hosts=n[1]x[1-999999]"), "two bracket groups");
  expect_refused(compact_with("pids=1:7", "pids=2000000000:7"), "over 1 numbers");
  expect_refused(R"({"ids":[[0,999999999]]})", "limits of 1 to 8388608");
  expect_refused(R"({"ids":[[0,2147483647,8388608]]})", "limits of 1 to 8388608");
  expect_refused(R"({"x":)" + std::string(100000, '['), "depth of its JSON");
  expect_refused(tsv_header + "999999999\tn\t0\t7\ta\n", "line 2: a rank is 999999999");
  expect_refused(tsv_header + "0\t" + std::string(256, 'n') + "\t0\t7\ta\n", "over 255 bytes");
  expect_refused(tsv_header + "0\tn\t0\t7\t" + std::string(4097, 'a') + "\n", "over 4096 bytes");
  expect_refused(std::string(70000, 'a'), "line 1: it is over 65536 bytes");
}

TEST(Refusal, TheLargestTableIsRead) {
  const Table table = read_table(
      sealed("assay.proctable/1 map=[[0,2,1,4194304]] hosts=a,b executables=x; programs=8388608:0 "
             "locals=8388608:0 pids=2:10 steps=8388606:2"),
      "t");
  EXPECT_EQ(line_of(table.at(8388607)), "8388607 b 4194303 8388616 x");
}

TEST(Refusal, InconsistentCompactFieldsAreNamed) {
  expect_refused(compact_with("/1", "/2"), "the Assay that wrote it");
  expect_refused(compact_with("[[0,1", "[[1,1"), "node 1 is used before node 0");
  expect_refused(compact_with("a;", "a;a;"), "'a' is listed twice");
  expect_refused(compact_with("a;", "a%00;"), "NUL");
  expect_refused(compact_with("a;", "a%4;"), "not a %XX escape");
  expect_refused(compact_with("locals=1:0", "locals=1:-1"), "a local id is -1");
  expect_refused(compact_with("1:7", "1:2147483647:1:g"), "a pid is 2147483648");
  expect_refused(compact_with("1:7", "1:7:7:A"), "pids: '1:7:7:A' is not a segment");
  expect_refused(compact_with("steps=", "steps= more=1"), "follows the last field");
}

TEST(Refusal, AValueThatLeavesItsRangeOnlyAtANodesLastRankIsFound) {
  const auto table = [](const std::string& programs, const std::string& rest) {
    return sealed("assay.proctable/1 map=[[0,1,3,1]] hosts=n executables=a; programs=" + programs +
                  " " + rest);
  };
  EXPECT_EQ(refusal(table("3:0", "locals=3:0 pids=1:2147483645 steps=2:1")), "");
  expect_refused(table("3:0", "locals=3:0 pids=1:2147483646 steps=2:1"), "a pid is 2147483648");
  expect_refused(table("3:0", "locals=3:0 pids=1:2 steps=2:-1"), "a pid is 0");
  expect_refused(table("3:0", "locals=3:8388606 pids=1:7 steps=2:1"), "a local id is 8388608");
  expect_refused(table("3:0:1:I", "locals=3:0 pids=1:7 steps=2:1"), "an executable's number is 1");
}

TEST(Refusal, InconsistentRowsAreNamed) {
  expect_refused(tsv_header + "0\tn\t0\t7\ta\n0\tn\t1\t8\ta\n", "rank 0 is listed twice");
  expect_refused(tsv_header + "1\tn\t0\t7\ta\n", "rank 0 is missing");
  expect_refused(tsv_header + "0\tn\t0\t0\ta\n", "line 2: a pid is 0");
  expect_refused(tsv_header + "0\tn\t0\t1.234\ta\n", "line 2: pid '1.234'");
  expect_refused("rank,host,pid\n", "one column named local_id");
  expect_refused(R"({"processes":[{"rank":0}]})", "processes[0]: it lacks");
  expect_refused(R"({"schema":"assay.ps/2","processes":[]})", "its schema is 'assay.ps/2'");
  expect_refused(written(sample_table(), Format::table), "for people alone");
}

TEST(Tsv, IsReadAsASpreadsheetSavesIt) {
  EXPECT_THAT(
      lines_in("\xef\xbb\xbfRanks of job 7\r\n\r\nPID;Rank;Host;Local ID;Executable;Note\r\n"
               "8;1;n2;0;\"a;b\";slow\r\n;;;;;\r\n 7 ;0;n1;0;a;\r\n"),
      testing::ElementsAre("0 n1 0 7 a", "1 n2 0 8 a;b"));
}

TEST(Tsv, ColourCodesAreNotPartOfAName) {
  EXPECT_EQ(lines_in(tsv_header + "0\t\x1b[32mn1\x1b[0m\t0\t7\ta\n"), Lines{"0 n1 0 7 a"});
}

TEST(Tsv, AHeaderAloneIsRefused) { expect_refused(tsv_header, "no rows"); }

// As Flux 0.88 writes one task on node01 and three on node02: the hosts read node01 to node04.
const std::string uneven_reply =
    R"({"hosts":[["node0",[[1,3]]]],"executables":[["sh",[[-1,-3]]]],"ids":[[0,3]],)"
    R"("pids":[500,-1,3,3],"ranks":[[0,3]]})";
const std::string uneven_map = "[[0,1,1,1],[1,1,3,1]]";
const Lines uneven_truth{"0 node01 0 500 sh", "1 node02 0 499 sh", "2 node02 1 502 sh",
                         "3 node02 2 505 sh"};

TEST(Flux, OneTaskThenThreeComesOutRightWithTheTaskMap) {
  EXPECT_EQ(lines_in(with_map(uneven_reply, uneven_map)), uneven_truth);
  EXPECT_EQ(lines_in(with_map(uneven_reply, "[[0,4,1,1]]")).at(3), "3 node04 0 505 sh");
}

// Recorded from four brokers on one machine. Its `ranks` should be 0,1,1,1,2,2,3.
TEST(Flux, ARecordedUnevenJobMatchesWhatItsTasksReported) {
  const std::string reply =
      R"({"hosts":[["vm",[[-1,-6]]]],"executables":[["sh",[[-1,-6]]]],"ids":[[0,6]],)"
      R"("pids":[2908,-11,3,13,-14,12,-13],"ranks":[[0,3],[-1,-1],1]})";
  EXPECT_EQ(lines_in(with_map(reply, "[[0,1,1,1],[1,1,3,1],[2,1,2,1],[3,1,1,1]]")),
            (Lines{"0 vm 0 2908 sh", "1 vm 1 2897 sh", "2 vm 2 2900 sh", "3 vm 3 2913 sh",
                   "4 vm 4 2899 sh", "5 vm 5 2911 sh", "6 vm 6 2898 sh"}));
}

TEST(Flux, AReplyThatReadsTwoWaysIsRefusedWithoutTheTaskMap) {
  expect_refused(uneven_reply, "rank 2 may be on 'node03' or on 'node02'");
}

TEST(Flux, AssaysOwnReplyForOneTaskThenThreeNeedsNoTaskMap) {
  EXPECT_EQ(lines_in(written(read_table(with_map(uneven_reply, uneven_map), "t"), Format::flux)),
            uneven_truth);
}

TEST(Flux, ATaskMapThatDoesNotFitIsRefused) {
  expect_refused(with_map(uneven_reply, "[[0,2,1,1]]"), "4 ranks, but its task map 2");
  expect_refused(with_map(uneven_reply, "[[0,2,1,2]]"), "rank 2 is not where");
}

TEST(Flux, InconsistentListsAreRefused) {
  const std::string names = R"({"hosts":[["n",[[1,-1]]]],"executables":["a","a"],)";
  expect_refused(names + R"("ids":[[0,1]],"pids":[7]})", "2 ids but 1 pids");
  expect_refused(names + R"("ids":[0,0],"pids":[7,1]})", "rank 0 is listed twice");
  expect_refused(names + R"("ids":[0,1],"pids":[[7,-1]]})", "pid 7 is given to several ranks");
  expect_refused(names + R"("ids":[0,1]})", "no list of pids");
}

}  // namespace
}  // namespace assay::proctable

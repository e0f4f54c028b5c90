#include <algorithm>
#include <limits>
#include <numeric>
#include <random>

#include <gmock/gmock.h>

#include "proctable/tables.hpp"
#include "support/temp_dir.hpp"

namespace assay::proctable {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

// A launch with a random map, names, local ids and pids.
class RandomLaunch {
 public:
  explicit RandomLaunch(unsigned seed) : random_(seed) {
    const int nodes = 1 + below(12);
    const int first = below(3) == 0 ? 95 : below(12);
    const int width = below(4);
    const Lines prefixes{"node", "", "x1000c0s", "a b", "n[", "=é%"};
    const std::string& prefix = prefixes[below(6)];
    const std::string_view domain = below(4) == 0 ? ".ib" : "";
    for (int i = 0; i < nodes; ++i)
      hosts_.push_back(fmt::format("{}{:0>{}}{}", prefix, first + i, width + 1, domain));
    if (below(3) == 0) std::ranges::shuffle(hosts_, random_);
    add_ranks(random_map(nodes));
  }

  std::vector<Process> processes;

 private:
  int below(int limit) { return static_cast<int>(random_() % static_cast<unsigned>(limit)); }

  std::vector<int> random_map(int nodes) {
    const int kind = below(4);
    const int plane = 1 + below(3);
    std::vector<int> map(1 + below(120));
    for (int rank = 0; rank < std::ssize(map); ++rank) {
      const std::array choices{rank * nodes / static_cast<int>(map.size()), rank % nodes,
                               rank / plane % nodes, below(nodes)};
      map[rank] = choices[kind];
    }
    return map;
  }

  int pid_after(int pid, int kind) {
    constexpr int largest = std::numeric_limits<int>::max();
    if (kind == 3) return below(2) == 0 ? 1 + below(1000) : largest - below(1000);
    const std::array steps{1, 1 + below(4), below(20) == 0 ? below(30000) + 1 : 1};
    return pid + steps[kind] > 32768 ? 300 : pid + steps[kind];
  }

  void add_ranks(const std::vector<int>& map) {
    static const Lines executables{"/bin/app",    "/bin/app2", "./a b;c,\"d\"", "",
                                   "-\t\n\\x41 ", "v007",      "\u0085é\x7f",   "a12345678901"};
    const int pid_kind = below(4);
    const int executable_count = 1 + below(8);
    const bool odd_local_ids = below(4) == 0;
    std::vector<int> pids(hosts_.size());
    std::ranges::generate(pids, [&] { return 32768 - below(below(2) == 0 ? 30 : 30000); });
    std::vector<int> counts(hosts_.size());
    for (int rank = 0; rank < std::ssize(map); ++rank) {
      const int node = map[rank];
      pids[node] = pid_after(pids[node], pid_kind);
      processes.push_back({rank, hosts_[node], odd_local_ids ? below(200) : counts[node]++,
                           pids[node], executables[below(executable_count)]});
    }
  }

  std::mt19937 random_;
  Lines hosts_;
};

TEST(RoundTrip, AnyLaunchSurvivesEveryFormatAndEachRankIsFoundAlone) {
  const test::TempDir folder;
  for (unsigned seed = 0; seed < 100; ++seed) {
    const RandomLaunch launch(seed);
    std::vector<Process> shuffled = launch.processes;
    std::ranges::shuffle(shuffled, std::mt19937(seed));
    const Table table = Table::of(shuffled);
    for (const Format format : {Format::compact, Format::tsv, Format::json, Format::flux}) {
      const std::string text = written(table, format);
      SCOPED_TRACE(fmt::format("seed {}: {}", seed, text));
      const Table copy = read_table_file(folder.write("table", text));
      std::vector<Process> listed;
      copy.for_each([&](const Process& row) { listed.push_back(row); });
      ASSERT_TRUE(listed == launch.processes);
      for (const Process& row : launch.processes) ASSERT_TRUE(copy.at(row.rank) == row) << row.rank;
      ASSERT_EQ(to_compact(copy), to_compact(table));
    }
  }
}

TEST(RoundTrip, TheCompactFormNeedsNoEscapesInJson) {
  for (unsigned seed = 0; seed < 100; ++seed) {
    for (const char letter : to_compact(Table::of(RandomLaunch(seed).processes)))
      ASSERT_TRUE(letter >= ' ' && letter <= '~' && letter != '"' && letter != '\\') << seed;
  }
}

TEST(RoundTrip, NamesThatAreNotUtf8AreKeptOrRefusedButNeverChanged) {
  const test::TempDir folder;
  const Table table = Table::of({{0, "n\xff", 0, 7, "/caf\xe9"}});
  for (const Format format : {Format::compact, Format::tsv, Format::json}) {
    EXPECT_THAT(lines_of(read_table_file(folder.write("table", written(table, format)))),
                ElementsAre("0 n\xff 0 7 /caf\xe9"));
  }
  EXPECT_THAT(test::thrown([&] { written(table, Format::flux); }), HasSubstr("is not UTF-8"));
}

TEST(Table, EqualNamesShareTheirBytesAndEndInNul) {
  const Table table = sample_table();
  EXPECT_EQ(table.at(0).host.data(), table.at(2).host.data());
  EXPECT_EQ(table.at(3).executable.data(), table.at(4).executable.data());
  EXPECT_STREQ(table.at(1).host.data(), "node10");
  EXPECT_THAT(test::thrown([&] { table.at(5); }), HasSubstr("no rank 5 among 5"));
}

TEST(Table, FiltersCombine) {
  const Table table = sample_table();
  EXPECT_THAT(lines_of(table, {.ranks = base::IdSet::parse("2-3,9"), .hosts = Lines{"node10"}}),
              ElementsAre("3 node10 2 5117 /opt/sim/sea ice"));
  EXPECT_THAT(lines_of(table, {.ranks = base::IdSet::parse("3-9999"),
                               .local_ids = base::IdSet::parse("1")}),
              ElementsAre("4 node10 1 5121 /opt/sim/sea ice"));
  EXPECT_THAT(test::thrown([&] { written(table, Format::compact, {.hosts = Lines{"node10"}}); }),
              HasSubstr("keeps 3 of 5 ranks"));
}

TEST(Table, ACellIsNeverAFormula) {
  EXPECT_THAT(written(Table::of({{0, "@n", 0, 7, "=1+1"}}), Format::tsv),
              testing::EndsWith("0\t\\x40n\t0\t7\t\\x3d1+1\n"));
}

}  // namespace
}  // namespace assay::proctable

#include "journal/journal.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <thread>

#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "support/temp_dir.hpp"
#include "support/thrown.hpp"

namespace {

std::atomic<int> syncs{0};
std::atomic<bool> next_sync_fails{false};
std::atomic<bool> last_sync_had_signals_blocked{false};

}  // namespace

// Stands in for the disk, whose failures a test cannot otherwise cause.
extern "C" int fdatasync(int /*fd*/) {
  sigset_t blocked;
  pthread_sigmask(SIG_BLOCK, nullptr, &blocked);
  last_sync_had_signals_blocked = sigismember(&blocked, SIGINT) == 1;
  const bool fails = next_sync_fails.exchange(false);
  ++syncs;
  errno = EIO;
  return fails ? -1 : 0;
}

namespace assay::journal {
namespace {

using testing::HasSubstr;

class DiskOfSize {
 public:
  explicit DiskOfSize(rlim_t bytes) : handler_(std::signal(SIGXFSZ, SIG_IGN)) {
    getrlimit(RLIMIT_FSIZE, &before_);
    const rlimit limit{bytes, before_.rlim_max};
    setrlimit(RLIMIT_FSIZE, &limit);
  }
  ~DiskOfSize() {
    setrlimit(RLIMIT_FSIZE, &before_);
    std::signal(SIGXFSZ, handler_);
  }

 private:
  void (*handler_)(int);
  rlimit before_{};
};

class Journal : public testing::Test {
 protected:
  std::string write_three() {
    Writer writer(path);
    for (const Record& record : three) writer.append(record);
    return folder.read("journal");
  }

  std::vector<Record> records() {
    std::vector<Record> found;
    extent = read(path, [&](const Record& record, std::uint64_t) { found.push_back(record); });
    return found;
  }

  static void wait_for_a_sync_after(int before) {
    while (syncs == before) std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }

  const test::TempDir folder;
  const std::filesystem::path path = folder / "journal";
  const std::vector<Record> three{{{"z", 1}, {"a", "two\nlines µ"}},
                                  {{"value", 0.1 + 0.2}, {"inner", {{"crc", "0"}}}},
                                  {{"seed", UINT64_MAX}}};
  Extent extent;
};

TEST_F(Journal, ALineIsJsonThatEndsInTheCrc32OfWhatPrecedesIt) {
  Writer(path).append({{"a", 1}});
  EXPECT_EQ(folder.read("journal"), "{\"a\":1,\"crc\":\"a702fc6e\"}\n");
}

TEST_F(Journal, ACutAtAnyByteKeepsEveryWholeRecordAndSetsTheRestAside) {
  const std::string whole = write_three();
  for (const std::string& zeros : {std::string(), std::string(70, '\0')}) {
    for (std::size_t size = 0; size <= whole.size(); ++size) {
      SCOPED_TRACE(size);
      const std::string cut = whole.substr(0, size) + zeros;
      const std::string torn = cut.substr(cut.rfind('\n') + 1);
      std::vector<Record> kept(three.begin(), three.begin() + std::ranges::count(cut, '\n'));
      folder.write("journal", cut);
      ASSERT_EQ(records(), kept);
      ASSERT_EQ(extent.records, kept.size());
      ASSERT_EQ(extent.torn_bytes, torn.size());
      ASSERT_EQ(folder.read("journal"), cut);

      Writer writer(path);
      ASSERT_EQ(writer.set_aside().has_value(), !torn.empty());
      ASSERT_EQ(folder.read("journal.torn-1"), torn);
      std::filesystem::remove(folder / "journal.torn-1");
      writer.append(kept.emplace_back(three[0]));
      ASSERT_EQ(records(), kept);
    }
  }
}

TEST_F(Journal, AChangeToAnyByteIsDamageNamedByLine) {
  const std::string whole = write_three();
  for (std::size_t at = 0; at + 1 < whole.size(); ++at) {
    const auto line = std::to_string(1 + std::ranges::count(whole.substr(0, at), '\n'));
    for (const int bit : {0x01, 0x20, 0x80}) {
      std::string changed = whole;
      changed[at] = static_cast<char>(changed[at] ^ bit);
      folder.write("journal", changed);
      ASSERT_THAT(test::thrown([&] { records(); }), HasSubstr("journal:" + line + ": ")) << at;
      ASSERT_THAT(test::thrown([&] { Writer{path}; }), HasSubstr("before line " + line)) << at;
      ASSERT_EQ(folder.read("journal"), changed);
    }
  }
}

TEST_F(Journal, ATornRecordNeverOverwritesAnEarlierOne) {
  for (const char* torn : {"{first", "{second"}) {
    folder.write("journal", torn);
    const Writer writer(path);
  }
  EXPECT_EQ(folder.read("journal.torn-1"), "{first");
  EXPECT_EQ(folder.read("journal.torn-2"), "{second");
}

TEST_F(Journal, NothingFollowsARecordThatAFullDiskTore) {
  const std::string whole = write_three();
  {
    Writer writer(path);
    std::string error;
    {
      const DiskOfSize disk(whole.size() + 5);
      error = test::thrown([&] { writer.append(three[0]); });
    }
    EXPECT_THAT(error, HasSubstr("free some space"));
    EXPECT_EQ(test::thrown([&] { writer.append(three[0]); }), error);
    EXPECT_EQ(test::thrown([&] { writer.sync(); }), error);
  }
  EXPECT_EQ(records(), three);
  EXPECT_EQ(extent.torn_bytes, 5);
}

TEST_F(Journal, ATornRecordStaysWhenTheDiskHasNoRoomForItsCopy) {
  const std::string cut = write_three() + "{\"torn\":";
  folder.write("journal", cut);
  const std::string error = test::thrown([&] {
    const DiskOfSize disk(2);
    const Writer writer(path);
  });
  EXPECT_THAT(error, HasSubstr("free some space"));
  next_sync_fails = true;
  EXPECT_THAT(test::thrown([&] { Writer{path}; }), HasSubstr("torn-1: Input/output error"));
  EXPECT_EQ(folder.read("journal"), cut);
  EXPECT_EQ(Writer(path).set_aside(), folder / "journal.torn-1");
}

TEST_F(Journal, AThreadThatTakesNoSignalsSyncsAndItsFailureReachesTheWriter) {
  Writer writer(path);
  const int before = syncs;
  next_sync_fails = true;
  writer.append(three[0]);
  wait_for_a_sync_after(before);
  EXPECT_TRUE(last_sync_had_signals_blocked);
  EXPECT_THAT(test::thrown([&] { writer.sync(); }), HasSubstr("Input/output error"));
  EXPECT_THAT(test::thrown([&] { writer.append(three[1]); }), HasSubstr("Input/output error"));
}

TEST_F(Journal, SyncAndClosingMakeRecordsDurable) {
  const int before = syncs;
  {
    Writer writer(path);
    writer.append(three[0]);
    writer.sync();
    EXPECT_EQ(syncs, before + 1);
    writer.append(three[1]);
  }
  EXPECT_EQ(syncs, before + 2);
}

TEST_F(Journal, WindowsLineEndsAndAByteOrderMarkChangeNothing) {
  std::string saved = "\xef\xbb\xbf";
  for (const char byte : write_three()) saved += byte == '\n' ? "\r\n" : std::string(1, byte);
  folder.write("journal", saved);
  EXPECT_EQ(records(), three);
  Writer(path).append(three[0]);
  EXPECT_EQ(records().size(), 4);
}

TEST_F(Journal, CarriageReturnsAloneAreNotTakenForOneTornRecord) {
  std::string saved = write_three();
  std::ranges::replace(saved, '\n', '\r');
  folder.write("journal", saved);
  EXPECT_THAT(test::thrown([&] { Writer{path}; }), HasSubstr("carriage returns"));
}

TEST_F(Journal, InvalidUtf8IsStoredAsTheReplacementCharacter) {
  Writer(path).append({{"text", "x\xebz"}});
  EXPECT_EQ(records().at(0)["text"], "x\ufffdz");
}

TEST_F(Journal, ALineMayBeLongButNotOverTheLimit) {
  const Record large{{"text", std::string(300'000, 'x')}};
  Writer(path).append(large);
  const std::string overlong = folder.read("journal") + std::string(line_limit + 1, '\0');
  folder.write("journal", overlong);
  EXPECT_EQ(records(), std::vector<Record>(1, large));
  EXPECT_EQ(extent.torn_bytes, line_limit + 1);
  folder.write("journal", overlong + "\n");
  EXPECT_THAT(test::thrown([&] { records(); }),
              HasSubstr(":2: the journal is damaged: the line is over 16 MiB"));
}

}  // namespace
}  // namespace assay::journal

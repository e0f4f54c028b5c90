#include "node/probe/marks.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <gmock/gmock.h>

#include "base/file.hpp"
#include "node/written_node.hpp"

namespace assay::test {
namespace {

using testing::UnorderedElementsAre;

class Marks : public testing::Test, public WrittenNode {
 public:
  node::MarkedProcesses marked{{"m1", "m2"}, from.self, from.proc};

  static std::string environment_file(pid_t pid, pid_t thread) {
    return fmt::format("proc/{}/task/{}/environ", pid, thread);
  }
  static std::string carrying(const std::string& mark) {
    return std::string(base::mark_variable) + "=" + mark + '\0';
  }
  void put_marked(const Task& task, const std::string& mark) const {
    put(task);
    dir.write(environment_file(task.pid, task.pid), carrying(mark));
  }
  std::vector<pid_t> found() {
    std::vector<pid_t> pids;
    for (const base::ProcessInfo& process : marked.find()) pids.push_back(process.pid);
    return pids;
  }
};

TEST_F(Marks, WholeMarksAreFoundButNeverOnOurselvesOrOurAncestors) {
  put_marked({.pid = 10}, "m1");
  put_marked({.pid = 20, .parent = 10}, "m1");
  put_marked({.pid = 30, .parent = 10}, "m10");
  put_marked({.pid = 31}, "m1");
  put_marked({.pid = 32}, "m2");
  put_marked({.pid = 33, .state = 'Z'}, "m2");
  EXPECT_THAT(found(), UnorderedElementsAre(31, 32));
}

TEST_F(Marks, ADaemonOfOpenMpiIsFoundByItsParameter) {
  const auto put_with = [&](pid_t pid, std::string arguments) {
    put_marked({.pid = pid, .name = arguments.substr(0, arguments.find(' '))}, "other");
    std::ranges::replace(arguments, ' ', '\0');
    dir.write(fmt::format("proc/{0}/task/{0}/cmdline", pid), arguments + '\0');
  };
  put_with(30, "orted -mca assay_mark m1 -mca plm rsh");
  put_with(31, "orted -mca assay_mark m10");
  put_with(32, "grep -mca assay_mark m1");
  put_with(33, "prted --daemonize --prtemca assay_mark m1");
  EXPECT_THAT(found(), UnorderedElementsAre(30, 33));
}

TEST_F(Marks, AProcessAndItsDescendantsAreFollowedOnceFound) {
  put_marked({.pid = 30}, "m1");
  put({.pid = 31, .parent = 30});
  EXPECT_THAT(found(), UnorderedElementsAre(30, 31));
  put({.pid = 30, .state = 'D'});
  put({.pid = 31});
  put({.pid = 32, .parent = 31});
  EXPECT_THAT(found(), UnorderedElementsAre(30, 31, 32));
  put({.pid = 30, .start = 2});
  EXPECT_THAT(found(), UnorderedElementsAre(31, 32));
}

TEST_F(Marks, AZombieLeaderIsFoundThroughItsLivingThread) {
  put({.pid = 30, .state = 'Z'}, {{.pid = 30, .state = 'Z'}, {.pid = 31, .state = 'D'}});
  dir.write(environment_file(30, 31), carrying("m1"));
  EXPECT_THAT(found(), UnorderedElementsAre(30));
}

TEST_F(Marks, AnEnvironmentThatBlocksDoesNotHoldUpTheOthers) {
  put({.pid = 30, .state = 'D'});
  const auto blocking = dir / environment_file(30, 30);
  ASSERT_EQ(mkfifo(blocking.c_str(), 0600), 0);
  std::optional<base::File> writer(std::in_place, blocking, O_RDWR);
  put_marked({.pid = 31}, "m1");
  EXPECT_THAT(found(), UnorderedElementsAre(31));
  writer->write(carrying("m1"));
  writer.reset();
  for (int tries = 0; tries < 6000 && found().size() < 2; ++tries) usleep(10'000);
  EXPECT_THAT(found(), UnorderedElementsAre(30, 31));
}

}  // namespace
}  // namespace assay::test

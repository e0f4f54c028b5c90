#include <gmock/gmock.h>

#include "base/file.hpp"
#include "support/temp_dir.hpp"
#include "support/thrown.hpp"
#include "workflow/energy/rapl.hpp"

namespace assay::workflow {
namespace {

const std::string energy_head = "# assay.energy/1\ntime,node,zone,domain,microjoules,range\n";

void set_zone(const test::TempDir& dir, const std::string& zone, const std::string& domain,
              long joules) {
  dir.write("powercap/" + zone + "/name", domain + "\n");
  dir.write("powercap/" + zone + "/energy_uj", std::to_string(joules * 1'000'000) + "\n");
  dir.write("powercap/" + zone + "/max_energy_range_uj", "262143000000\n");
}

TEST(Energy, CountsEachPackageAndEachSocketsMemoryOnce) {
  const test::TempDir dir;
  const auto set_all = [&](long step) {
    set_zone(dir, "intel-rapl:0", "package-0", 100 * step);
    set_zone(dir, "intel-rapl:0:0", "core", 70 * step);
    set_zone(dir, "intel-rapl:0:1", "dram", 10 * step);
    set_zone(dir, "intel-rapl:1", "package-1", 200 * step);
    set_zone(dir, "intel-rapl:1:0", "dram", 3 * step);
    set_zone(dir, "intel-rapl:2", "psys", 900 * step);
    set_zone(dir, "intel-rapl-mmio:0", "package-0", 100 * step);
  };
  set_all(1);
  {
    const EnergySampler sampler(dir / "energy.csv", dir / "powercap", base::Seconds(3600));
    set_all(2);
  }
  const Energy energy = parse_energy(dir.read("energy.csv"), "energy.csv");
  EXPECT_DOUBLE_EQ(energy.joules, 313);
  EXPECT_THAT(energy.domains, testing::ElementsAre("dram", "package-0", "package-1"));
  EXPECT_EQ(energy.nodes.size(), 1U);
}

TEST(Energy, WritesNothingUnlessEveryZoneCanBeRead) {
  const test::TempDir dir;
  {
    const EnergySampler sampler(dir / "energy.csv", dir / "powercap");
  }
  set_zone(dir, "intel-rapl:0", "package-0", 1);
  dir.write("powercap/intel-rapl:1/name", "package-1\n");
  {
    const EnergySampler sampler(dir / "energy.csv", dir / "powercap");
  }
  EXPECT_FALSE(std::filesystem::exists(dir / "energy.csv"));
}

TEST(Energy, FollowsACounterThatWrapsAndLeavesOutAHalfWrittenLine) {
  const Energy energy = parse_energy(energy_head +
                                         "10,n1,intel-rapl:0,package-0,59000000000,60000000000\n"
                                         "20,n1,intel-rapl:0,package-0,500000000,60000000000\n"
                                         "30,n1,intel-rapl:0,package-0,9",
                                     "e");
  EXPECT_DOUBLE_EQ(energy.joules, 1500);
  EXPECT_DOUBLE_EQ(energy.seconds, 10);
}

TEST(Energy, ReadsTheFirstVersionOfItsFile) {
  const std::string path = ASSAY_SOURCE_DIR "/tests/data/frozen/energy-1/energy.csv";
  EXPECT_DOUBLE_EQ(parse_energy(base::read_file(path), path).joules, 980);
}

TEST(Energy, RefusesSamplesThatCannotGiveATrueSum) {
  const auto refusal = [](const std::string& second) {
    return test::thrown(
        [&] { parse_energy(energy_head + "10,n1,z,package-0,5,60000000000\n" + second, "e"); });
  };
  using testing::HasSubstr;
  EXPECT_THAT(refusal("900,n1,z,package-0,9,60000000000\n"), HasSubstr("e:4: the counter may"));
  EXPECT_THAT(refusal("20,n1,z,package-0,,60000000000\n"), HasSubstr("e:4: a sample needs"));
  EXPECT_THAT(refusal("20,n1,z,package-0,5,60000000000\n"), HasSubstr("counter moved"));
  EXPECT_THAT(test::thrown([] { parse_energy("# assay.energy/1\nrange,time\n", "e"); }),
              HasSubstr("its header"));
  EXPECT_THAT(refusal(""), HasSubstr("only one sample"));
}

}  // namespace
}  // namespace assay::workflow

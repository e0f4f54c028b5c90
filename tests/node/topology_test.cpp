#include "gpu_helper.hpp"

namespace assay::test {
namespace {

/// Two NUMA domains of two cores; CPU 1 is outside the cpuset. `devices` hang on each domain.
std::string small_topology(const std::array<std::string, 2>& devices) {
  int id = 0;
  const auto open = [&](const char* type, int index, int cpus, int nodes, const char* more = "") {
    return fmt::format(
        R"(<object type="{0}" os_index="{1}" cpuset="{2:#x}" complete_cpuset="{2:#x}" )"
        R"(nodeset="{3:#x}" complete_nodeset="{3:#x}" gp_index="{4}"{5}>)"
        "\n",
        type, index, cpus, nodes, ++id, more);
  };
  std::string xml = R"(<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE topology SYSTEM "hwloc2.dtd">
<topology version="2.0">
)" + open("Machine", 0, 0xf, 3, R"( allowed_cpuset="0xd" allowed_nodeset="0x3")");
  for (const int domain : {0, 1}) {
    xml += open("Package", domain, 3 << 2 * domain, 1 << domain);
    xml += open("NUMANode", domain, 3 << 2 * domain, 1 << domain) + "</object>\n";
    for (const int cpu : {2 * domain, 2 * domain + 1}) {
      xml += open("Core", cpu, 1 << cpu, 1 << domain);
      xml += open("PU", cpu, 1 << cpu, 1 << domain) + "</object></object>\n";
    }
    xml += devices.at(domain) + "</object>\n";
  }
  return xml + "</object>\n</topology>\n";
}

std::string os_device(const std::string& name, const std::string& inside = "") {
  return fmt::format(R"(<object type="OSDev" name="{}" osdev_type="5">{}</object>)", name, inside);
}

std::string pci_device(const char* bus, const char* kind, const char* vendor,
                       const std::string& inside) {
  return fmt::format(R"(<object type="PCIDev" pci_busid="0000:{}:00.0" )"
                     R"(pci_type="{} [{}:0001] [0000:0000] 00">{}</object>)",
                     bus, kind, vendor, inside);
}

TEST(RecordedTopology, GivesEachCardOnceAndThePlanFollowsIt) {
  const TempDir dir;
  const std::string names = os_device("cuda0") + os_device("nvml0");
  const base::Variables xml{
      {"HWLOC_XMLFILE",
       dir.write("node.xml", small_topology({pci_device("01", "0300", "1002", "") +
                                                 pci_device("80", "0302", "10de", names),
                                             pci_device("10", "0302", "10de", names) +
                                                 pci_device("11", "0680", "10de", "")}))}};
  const auto shape = shape_with(xml);
  EXPECT_EQ(placement::to_string(shape.cores), "0/2/3");
  EXPECT_EQ(placement::to_string(shape.numa_domains), "0-1/2-3");
  EXPECT_EQ(entries_of(shape), "nvidia: 0 1");
  const auto planned = [&](const Words& words) {
    return reply_of(with_gpus(node_program + words, xml));
  };
  EXPECT_EQ(planned({"--plan=2,1,2"}).out, "cpus 2/0\ngpus nvidia:0/1\n");
  EXPECT_EQ(planned({"--plan=1,2"}).out, "cpus 2-3\n");
  EXPECT_EQ(planned({"--plan=3,1,3"}).status, 12);
  EXPECT_EQ(planned({"--plan=3,1,3", "--oversubscribe"}).out, "cpus 2/0/3\ngpus nvidia:0/1/0\n");
}

TEST(RecordedTopology, GivesIntelsTiles) {
  const TempDir dir;
  const auto card =
      pci_device("10", "0380", "8086", os_device("ze0", os_device("ze0.0") + os_device("ze0.1")));
  const auto shape =
      shape_with({{"HWLOC_XMLFILE", dir.write("node.xml", small_topology({"", card}))}});
  EXPECT_EQ(entries_of(shape), "intel: 0 1");
  EXPECT_EQ(shape.gpus.at(1).near_cpus.to_string(), "2-3");
}

TEST(RecordedTopology, ThatCannotBeReadIsRefusedByName) {
  const TempDir dir;
  const Reply reply = reply_of(with_gpus(node_program + Words{"--topology"},
                                         {{"HWLOC_XMLFILE", dir.write("bad.xml", "<topo")}}));
  EXPECT_EQ(reply.status, 2);
  EXPECT_THAT(reply.err, testing::HasSubstr("bad.xml"));
}

class RealTopology : public testing::Test {
 public:
  const std::filesystem::path samples = ASSAY_SOURCE_DIR "/../shared/samples/apps-and-gpus";

  void SetUp() override {
    if (!exists(samples)) GTEST_SKIP() << "there are no recorded topologies at " << samples;
  }

  placement::NodeShape shape_of(const std::string& name) const {
    return shape_with({{"HWLOC_XMLFILE", samples / "hwloc" / (name + ".xml")}});
  }

  /// "cores, domains, then each run of GPUs with the same near CPUs".
  std::string summary(const std::string& name) const {
    const auto shape = shape_of(name);
    std::string text =
        fmt::format("{} cores, {} domains", shape.cores.size(), shape.numa_domains.size());
    for (std::size_t i = 0; i < shape.gpus.size(); ++i) {
      const base::IdSet& near = shape.gpus[i].near_cpus;
      if (i == 0 || near != shape.gpus[i - 1].near_cpus) text += "; " + near.to_string() + ":";
      text += " " + shape.gpus[i].entry;
      EXPECT_THAT(shape.gpus[i].uuid, testing::StartsWith("GPU-"));
    }
    return text;
  }
};

bool lies_in(const base::IdSet& cpus, const base::IdSet& around) {
  return std::ranges::all_of(cpus.ids(), [&](int cpu) { return around.contains(cpu); });
}

TEST_F(RealTopology, EachGivesItsShape) {
  EXPECT_EQ(summary("lassen-v100"), "40 cores, 2 domains; 8-87: 0 1; 96-175: 2 3");
  EXPECT_EQ(summary("g4dn-t4x8"), "48 cores, 2 domains; 0-23,48-71: 0 1 2 3; 24-47,72-95: 4 5 6 7");
  EXPECT_EQ(summary("dgx2-v100x16"),
            "4 cores, 2 domains; 0-1: 0 1 2 3 4 5 6 7; 24-25: 8 9 10 11 12 13 14 15");
  EXPECT_EQ(summary("tioga-mi250x"),
            "64 cores, 4 domains; 48-55,112-119: 0; 56-63,120-127: 1; 16-23,80-87: 2; "
            "24-31,88-95: 3; 0-7,64-71: 4; 8-15,72-79: 5; 32-39,96-103: 6; 40-47,104-111: 7");
}

TEST_F(RealTopology, OnAFrontierLikeNodeAllEightRanksAreLocalWhereCoresInOrderGiveTwo) {
  const auto shape = shape_of("tioga-mi250x");
  const auto local_ranks = [&](std::optional<int> gpus) {
    const auto plan =
        placement::plan({shape}, {.ranks_per_node = 8, .cpus_per_rank = 8, .gpus_per_node = gpus});
    int count = 0;
    for (std::size_t rank = 0; rank < 8; ++rank) {
      count += lies_in(plan.layouts.at(0).cpus.at(rank), shape.gpus.at(rank).near_cpus) ? 1 : 0;
    }
    return count;
  };
  EXPECT_EQ(local_ranks(8), 8);
  EXPECT_EQ(local_ranks(std::nullopt), 2);
}

TEST_F(RealTopology, OnLassenEachCoreGoesWithTheGpuThatMpibindGivesIt) {
  const std::string text = base::read_file(samples / "hwloc/lassen.mpibind-expected.txt");
  const auto lines =
      base::split(std::string_view(text).substr(text.find("Map one task to every core")), '\n');
  const auto fields = [&](std::size_t line) {
    return base::split(base::split(lines.at(line), '"').at(1), ';');
  };
  const auto plan = placement::plan({shape_of("lassen-v100")},
                                    {.ranks_per_node = 4, .cpus_per_rank = 10, .gpus_per_node = 4});
  const placement::Layout& layout = plan.layouts.at(0);
  ASSERT_EQ(fields(2).size(), 40);
  for (std::size_t task = 0; task < 40; ++task) {
    const auto rank = std::ranges::find(layout.gpus, fields(3).at(task)) - layout.gpus.begin();
    EXPECT_TRUE(layout.cpus.at(rank).contains(base::to_number<int>(fields(2)[task]).value()))
        << task;
  }
}

TEST_F(RealTopology, KfdTreesGiveBusIdsInTheDriversOrder) {
  const auto bus_ids = [&](const std::string& name) {
    const TempDir dir;
    std::filesystem::create_directories(dir / "class/kfd");
    std::filesystem::create_symlink(samples / "kfd" / name, dir / "class/kfd/kfd");
    std::string text;
    for (const auto& gpu : shape_with({{"ASSAY_SYSFS", dir.path()}}).gpus)
      text += gpu.bus_id.substr(5) + " ";
    return text;
  };
  EXPECT_EQ(bus_ids("mi210x8"), "63:00.0 43:00.0 03:00.0 26:00.0 e3:00.0 c3:00.0 83:00.0 a3:00.0 ");
  EXPECT_EQ(bus_ids("mi308-partitioned"),
            "0a:00.0 0a:00.1 0a:00.2 0a:00.3 80:00.0 80:00.1 80:00.2 80:00.3 ");
}

}  // namespace
}  // namespace assay::test

#include "placement/visibility.hpp"

#include <gmock/gmock.h>

#include "base/text.hpp"

namespace assay::placement {
namespace {

const std::string cuda = "CUDA_VISIBLE_DEVICES";
const std::string rocr = "ROCR_VISIBLE_DEVICES";
const std::string hip = "HIP_VISIBLE_DEVICES";
const std::string mask = "ZE_AFFINITY_MASK";
const std::string hierarchy = "ZE_FLAT_DEVICE_HIERARCHY";

std::string seen(Vendor vendor, const base::Variables& environment) {
  const auto entries = visible_entries(vendor, environment);
  return entries ? base::join(*entries, " ") : "all";
}

TEST(Visibility, CudaStopsAtTheFirstInvalidEntry) {
  EXPECT_EQ(seen(Vendor::nvidia, {{rocr, "1"}, {cuda, std::nullopt}}), "all");
  for (const auto& [list, left] :
       std::map<std::string, std::string>{{"", ""},
                                          {"-1", ""},
                                          {"NoDevFiles", ""},
                                          {"0,2,-1,1", "0 2"},
                                          {"3,03,1", "3"},
                                          {"2, 1,", "2 1"},
                                          {"GPU-f186,MIG-00-1,GPU-,0", "GPU-f186 MIG-00-1"}}) {
    EXPECT_EQ(seen(Vendor::nvidia, {{cuda, list}}), left) << list;
  }
}

TEST(Visibility, AmdsSecondListCountsWithinTheFirst) {
  EXPECT_EQ(seen(Vendor::amd, {{rocr, "4,5,6"}, {hip, "2,0"}, {cuda, "1"}}), "6 4");
  EXPECT_EQ(seen(Vendor::amd, {{rocr, "4,5,6"}, {hip, ""}, {cuda, "1,3,0"}}), "5");
  EXPECT_EQ(seen(Vendor::amd, {{rocr, "4"}, {hip, "1"}}), "");
  EXPECT_EQ(seen(Vendor::amd, {{rocr, "GPU-ab,GPU-XX,1"}}), "GPU-ab");
  EXPECT_EQ(seen(Vendor::amd, {{hip, ""}}), "all");
}

TEST(Visibility, AmdTakesTheSchedulersListsOnce) {
  EXPECT_EQ(seen(Vendor::amd, {{rocr, "2,3"}, {cuda, "2,3"}}), "2 3");
  EXPECT_EQ(seen(Vendor::amd, {{cuda, "2,3"}}), "2 3");
  EXPECT_EQ(seen(Vendor::amd, {{cuda, "-1"}}), "");
  EXPECT_EQ(make_visible(Vendor::amd, {"3"}, {{rocr, "2,3"}, {cuda, "2,3"}}),
            (base::Variables{{rocr, "3"}, {hip, {}}, {cuda, {}}, {"GPU_DEVICE_ORDINAL", {}}}));
}

TEST(Visibility, IntelsTilesNeedTheCompositeHierarchy) {
  EXPECT_EQ(seen(Vendor::intel, {{mask, ""}}), "all");
  EXPECT_EQ(seen(Vendor::intel, {{mask, "10,x,1.1,0.0,2,2.1"}}), "0.0 1.1 2 10");
  EXPECT_EQ(seen(Vendor::intel, {{mask, "3,1.1"}, {hierarchy, "FLAT"}}), "3");
  EXPECT_EQ(make_visible(Vendor::intel, {"2"}, {{mask, "1.1,2"}}),
            (base::Variables{{mask, "2"}, {hierarchy, "COMPOSITE"}}));
  EXPECT_EQ(
      make_visible(Vendor::intel, {"2"}, {}),
      (base::Variables{{mask, "2"}, {hierarchy, "FLAT"}, {"ZE_ENABLE_PCI_ID_DEVICE_ORDER", "1"}}));
}

TEST(Visibility, NvidiasIndicesAreInBusOrder) {
  EXPECT_EQ(make_visible(Vendor::nvidia, {"1", "0"}, {}),
            (base::Variables{{cuda, "1,0"}, {"CUDA_DEVICE_ORDER", "PCI_BUS_ID"}}));
  EXPECT_EQ(make_visible(Vendor::nvidia, {"GPU-ab"}, {}), (base::Variables{{cuda, "GPU-ab"}}));
}

TEST(Visibility, NoEntryMeansNoGpuForEveryVendor) {
  for (const Vendor vendor : {Vendor::nvidia, Vendor::amd, Vendor::intel}) {
    EXPECT_EQ(seen(vendor, make_visible(vendor, {}, {})), "");
  }
}

}  // namespace
}  // namespace assay::placement

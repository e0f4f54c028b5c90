#include "readers/unit.hpp"

#include <tuple>
#include <vector>

#include <gtest/gtest.h>

namespace assay::test {
namespace {

using readers::read_unit;

TEST(Units, PrefixesAndTimesConvertOnAnyUnit) {
  const std::vector<std::tuple<const char*, double, const char*>> cases{
      {"katom-step/s", 1e3, "atom-step/s"},
      {"Matom-step/s", 1e6, "atom-step/s"},
      {"atom-step/s", 1, "atom-step/s"},
      {"kops/s", 1e3, "ops/s"},
      {"Mcells/sec", 1e6, "cells/s"},
      {"GUP/s", 1e9, "UP/s"},
      {"MLUPS", 1e6, "LUP/s"},
      {"GTEPS", 1e9, "TEPS"},
      {"k tokens/s", 1e3, "tokens/s"},
      {"million tokens per second", 1e6, "tokens/s"},
      {"kwidgets/s", 1e3, "widgets/s"},
      {"Mwidgets/s", 1e6, "widgets/s"},
      {"Gwidgets/s", 1e9, "widgets/s"},
      {"Kiwidgets/s", 1024, "widgets/s"},
      {"Mitems/s", 1e6, "items/s"},
      {"Miitems/s", 0x1p20, "items/s"},
      {"Kicells/s", 1024, "cells/s"},
      {"MCells/s", 1e6, "Cells/s"},
      {"kIOPS", 1e3, "IOPS"},
      {"time/ms", 1e-3, "s"},
      {"ms/step", 1e-3, "s/step"},
      {"it/min", 1 / 60.0, "it/s"},
      {"ops/us", 1e6, "ops/s"},
      {"kJ", 1e3, "J"},
      {"mJ", 1e-3, "J"},
      {"MJ", 1e6, "J"},
      {"kWh", 3.6e6, "J"},
      {"us/day", 1e3, "ns/day"},
      {"ps/day", 1e-3, "ns/day"},
      {"ns/hour", 24, "ns/day"},
      {"hours/ns", 1, "hour/ns"},
      {"Gflops/s/core", 1e9, "flop/s/core"},
      {"us/katom/step", 1e-9, "s/atom/step"},
      {"MH/s", 1e6, "hashes/s"}};
  for (const auto& [printed, value, base] : cases) {
    EXPECT_EQ(read_unit(printed).base, base) << printed;
    EXPECT_DOUBLE_EQ(read_unit(printed).to_base(1), value) << printed;
    EXPECT_EQ(read_unit(base).base, base) << printed;
  }
}

TEST(Units, AWordThatOnlyStartsLikeAPrefixStaysWhole) {
  for (const char* unit : {"tokens/s",
                           "Tokens/s",
                           "messages/s",
                           "Messages/s",
                           "Msgs/s",
                           "points/s",
                           "Points/s",
                           "Gates",
                           "kernels/s",
                           "keys/s",
                           "misses",
                           "Misses",
                           "pages",
                           "Tasks/s",
                           "Txns/s",
                           "Timesteps/s",
                           "Triangles/s",
                           "GPUs",
                           "MPI calls/s",
                           "TLB misses",
                           "k-mers/s",
                           "kb",
                           "kib",
                           "mb",
                           "m",
                           "M",
                           "K",
                           "kg",
                           "ms/s",
                           "s/day",
                           "%"}) {
    EXPECT_EQ(read_unit(unit).base, unit);
    EXPECT_EQ(read_unit(unit).to_base(1), 1) << unit;
  }
}

TEST(Units, ARateIsSomethingPerTime) {
  for (const char* unit :
       {"B/s", "flop/s", "ns/day", "Hz", "ops/s", "tokens/sec", "1/s", "steps per second", "fps",
        "IOPS", "GUPS", "TEPS", "QPS", "TOPS", "tau/day", "years/day", "tokens/s/GPU"}) {
    EXPECT_TRUE(readers::is_rate(unit)) << unit;
  }
  for (const char* unit : {"", "s", "ps", "B", "s/op", "hour/ns", "s/day", "B/op", "%", "J/s"}) {
    EXPECT_FALSE(readers::is_rate(unit)) << unit;
  }
}

TEST(Units, OrdinaryWordsAndPathsDoNotLookLikeUnits) {
  for (const char* word : {"s", "ms", "µs", "seconds", "GB/s", "katom-step/s", "it/s", "%", "s/it",
                           "ns/day", "fps", "kJ", "allocs/op", "cycles", "mb"}) {
    EXPECT_TRUE(readers::looks_like_unit(word)) << word;
  }
  for (const char* word : {"", "answer", "ok", "on", "retries", "a", "in", "/tmp/s", "out/run",
                           "./s", "data/a.txt", "min/avg/max", "12", "1/2", "/"}) {
    EXPECT_FALSE(readers::looks_like_unit(word)) << word;
  }
}

}  // namespace
}  // namespace assay::test

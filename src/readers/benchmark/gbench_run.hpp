#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "readers/benchmark/sheet.hpp"

namespace assay::readers::benchmark {

struct GbenchColumn {
  const char* name;
  const char* member;
  const char* unit;  ///< null for a time, whose unit each result names
};
inline constexpr std::array<GbenchColumn, 4> gbench_members{
    {{"time", "real_time", nullptr},
     {"cpu", "cpu_time", nullptr},
     {"bytes", "bytes_per_second", "B/s"},
     {"items", "items_per_second", "items/s"}}};

/// One result of Google Benchmark, in whichever form it was printed.
struct GbenchResult {
  std::uint64_t line = 0;
  std::string name;
  std::string time_unit;
  std::array<std::optional<double>, gbench_members.size()> values;
  std::optional<bool> is_aggregate;    ///< absent where only the name tells
  std::optional<std::int64_t> family;  ///< absent where only the order tells
  std::string threads;
};

/// Adds the results of one run of a program. Aggregates are left out, and benchmarks that have the
/// same name are told apart.
void add_gbench_run(std::vector<GbenchResult> results, std::string_view column, Sheet& sheet);

}  // namespace assay::readers::benchmark

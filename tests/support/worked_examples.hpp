#pragma once

#include <optional>
#include <vector>

#include "stats/comparison.hpp"

// Small sets of pairs whose results were computed by an independent implementation.
namespace assay::test {

inline constexpr bool ab = true;
inline constexpr bool ba = false;
inline constexpr std::nullopt_t failed = std::nullopt;

inline std::vector<stats::Pair> straggler_example() {
  return {{10.12, 9.07, ab}, {10.31, 9.24, ba}, {9.94, 9.11, ba},  {10.05, 8.96, ab},
          {10.44, 9.52, ba}, {9.87, 9.02, ab},  {10.21, 9.13, ab}, {14.80, 9.30, ba}};
}

inline std::vector<stats::Pair> order_example() {
  return {{101.21, 100.13, ab}, {99.82, 101.34, ba}, {100.93, 100.05, ab}, {100.14, 100.96, ba},
          {99.65, 100.87, ba},  {101.06, 99.78, ab}, {100.77, 100.19, ab}, {99.98, 100.81, ba},
          {101.39, 100.22, ab}, {100.01, 101.43, ba}};
}

inline std::vector<stats::Pair> ties_and_failures_example() {
  return {{10, 11, ab},         {10, 10, ba}, {11, 12, ba}, {10, failed, ab}, {10, 11, ab},
          {failed, failed, ba}, {11, 10, ba}, {10, 12, ab}, {10, 11, ba},     {11, 11, ab},
          {10, 11, ab},         {10, 12, ba}, {9, 11, ba},  {10, 10, ab},     {10, 11, ab}};
}

}  // namespace assay::test

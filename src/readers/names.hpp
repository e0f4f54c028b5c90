#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// What people mean by the names of columns, arms and files.
namespace assay::readers {

/// The words of `old_build2` or `OldBuild`, in lower case.
std::vector<std::string> name_words(std::string_view name);

enum class Sense : std::uint8_t {
  other,
  arm,          ///< variant, build
  value,        ///< time, result
  measure,      ///< latency, bandwidth
  label,        ///< run, seed: it tells equal runs apart
  parameter,    ///< threads, size: a number that makes a different case
  subject,      ///< kernel, dataset: a word that does
  work,         ///< iterations: how much a run did
  description,  ///< commit, compiler: it says what an arm is
};

/// Of a column's name without its unit.
Sense sense_of(std::string_view name);

/// Whether a name has a word such as `old`, `new` or `control`, which marks an arm.
bool names_an_arm(std::string_view name);

/// The arm that the names make the baseline; the first if they do not tell. Where the order is
/// somebody's choice, and not chance, only names that contradict it overrule it.
std::size_t named_baseline(const std::vector<std::string>& arms, bool order_is_chance);

/// `failed`, `N/A` or `timeout`, as people write where a value is missing.
bool means_failure(std::string_view cell);

}  // namespace assay::readers

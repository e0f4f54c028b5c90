#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/dice.hpp"

// The settings that parameters span. A space may be far too large to list.
namespace assay::experiment {

/// For each parameter its level: the index of its value.
using Setting = std::vector<std::uint32_t>;
/// By name. An empty value means unset.
using Values = std::map<std::string, std::string>;

class Parameter {
 public:
  using Range = std::pair<std::int64_t, std::int64_t>;
  static constexpr std::int64_t longest_range = 4'000'000'000;

  /// Its values are `listed`, which has none twice, and then the other integers of `range`.
  Parameter(std::string name, std::vector<std::string> listed, std::optional<Range> range = {});

  const std::string& name() const { return name_; }
  const std::vector<std::string>& listed() const { return listed_; }
  const std::optional<Range>& range() const { return range_; }
  std::uint32_t levels() const;
  std::string value(std::uint32_t level) const;

  /// Whether its values are numbers.
  bool is_ordered() const { return ordered_; }
  /// From 0 to 1: by size if it is ordered, and otherwise as listed.
  double position(std::uint32_t level) const;

 private:
  std::int64_t number_in_range(std::uint32_t level) const;

  std::string name_;
  std::vector<std::string> listed_;
  std::optional<Range> range_;
  std::vector<std::int64_t> listed_in_range_;  // sorted
  std::vector<double> positions_;              // of the listed
  bool ordered_ = true;
};

struct Space {
  std::vector<Parameter> parameters;
  std::vector<Setting> rows;  ///< of a table, which gives the first parameters; may be none
  std::vector<std::string> where;
  Setting baseline;
  double size = 0;           ///< the settings for which all of `where` holds
  bool is_estimate = false;  ///< that size is from a sample

  std::size_t columns() const { return rows.empty() ? 0 : rows[0].size(); }
  Values values_of(const Setting& setting) const;
  /// "TILE=64 N=4".
  std::string describe(const Setting& setting) const;
  /// The same where it can name a file, and otherwise "setting-7" for the arm of index 6.
  std::string arm_name(const Setting& setting, std::size_t arm) const;

  /// Whether `where` holds. An expression that cannot be computed is a usage error.
  bool keeps(const Setting& setting) const;
  /// Any one of the combinations, kept or not.
  Setting draw(base::Dice& dice) const;
};

/// The most that are ever listed.
inline constexpr std::size_t most_listed = 200'000;

struct Listing {
  std::vector<Setting> settings;  ///< in order, the last parameter changing fastest
  bool is_whole = true;
};

/// The settings that are kept, up to `most` of them and as far as `steps` reach.
Listing list_settings(const Space& space, std::size_t most = most_listed,
                      std::size_t steps = 10 * most_listed);

}  // namespace assay::experiment

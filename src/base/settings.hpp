#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.hpp"
#include "base/units.hpp"

namespace assay::base {

enum class Arity : std::uint8_t {
  flag,  ///< on or off
  one,
  commas,    ///< one value that lists several; an array in a file
  repeated,  ///< given any number of times; an array in a file
  named,     ///< repeated NAME=VALUE; also a table in a file
};

/// An option, declared once: it is the flag `--name`, the key `name` and the variable ASSAY_NAME.
struct Option {
  std::string_view name;
  Arity arity;
  std::string_view value_name;
  std::string_view help;
  std::string_view fallback;  ///< the default; empty for none
  bool lists = false;         ///< a named value lists several, so in a file it may be an array
};

struct OptionGroup {
  std::string_view title;
  std::vector<Option> options;
};

/// One value as the user gave it. Each conversion throws a usage error that names `origin`.
struct Value {
  std::string text;
  std::string origin;  ///< "--margin", "run.toml:3: margin", "ASSAY_MARGIN"

  Error wrong(const std::string& cause, std::string fix) const;

  bool boolean() const;
  std::int64_t integer(std::int64_t least, std::int64_t most) const;
  int count(int least = 1) const { return static_cast<int>(integer(least, 100'000'000)); }
  double positive_number() const;
  double percentage() const;
  Seconds duration() const;
  std::vector<Value> items() const;  ///< split at commas
  std::size_t index_in(std::span<const std::string_view> names) const;

  /// `names` lists the enumerators in order.
  template <typename Enum>
  Enum choice(std::span<const std::string_view> names) const {
    return static_cast<Enum>(index_in(names));
  }
};

/// The values from one source, by option name.
using Layer = std::map<std::string, std::vector<Value>, std::less<>>;

/// Layers, the strongest first. An option's values all come from the first layer that has it.
struct Settings {
  std::vector<Layer> layers;

  std::vector<Value> all(std::string_view name) const;
  std::optional<Value> find(std::string_view name) const;
  /// For an option that has a default.
  Value at(std::string_view name) const { return find(name).value(); }
  std::string text(std::string_view name) const { return find(name).value_or(Value{}).text; }
  bool is_on(std::string_view name) const { return find(name) && at(name).boolean(); }
};

const Option* find_option(const std::vector<OptionGroup>& groups, std::string_view name);
std::vector<std::string> option_names(const std::vector<OptionGroup>& groups);

Layer variable_layer(const std::vector<OptionGroup>& groups);
Layer default_layer(const std::vector<OptionGroup>& groups);

}  // namespace assay::base

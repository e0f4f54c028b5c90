#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/settings.hpp"

namespace assay::experiment {

/// Where the parameters of an experiment file get other values than their defaults.
struct ParameterSource {
  std::vector<base::Value> assignments;  ///< `--set`
  bool variables = false;                ///< beneath those, the variable of each one's name
};

/// The parameters that a file declares under `[set]`, and uses as `{{NAME}}`.
class Parameters {
 public:
  /// `declared` holds NAME=DEFAULT. A default may use the parameters before it.
  Parameters(const std::vector<base::Value>& declared, const ParameterSource& source);

  /// In a shell line, each value becomes one quoted word. Without any parameter, `{{` is text.
  base::Value fill(const base::Value& value, bool shell_line) const;

 private:
  std::string advice(const std::string& unknown) const;

  std::map<std::string, base::Value> values_;
};

}  // namespace assay::experiment

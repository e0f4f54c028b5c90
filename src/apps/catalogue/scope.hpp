#pragma once

#include <memory>
#include <string>
#include <vector>

#include "apps/catalogue/format.hpp"
#include "apps/catalogue/table.hpp"

namespace assay::apps {

/// The values of an entry's names for one number of ranks, each computed when first used.
class Scope : public std::enable_shared_from_this<Scope> {
 public:
  /// `table` lives as long as `rules`.
  Scope(std::shared_ptr<const App::Rules> rules, const base::TomlNode& table, Names given)
      : rules_(std::move(rules)), table_(table), given_(std::move(given)) {}

  Term value_of(const std::string& name);

 private:
  Term compute(const std::string& name);
  Term grid_axis(const std::string& name);
  Term program_folder();

  std::shared_ptr<const App::Rules> rules_;
  const base::TomlNode& table_;
  Names given_;
  Names computed_;
  std::vector<std::string> pending_;
};

/// The chosen mode; one that the app lacks is a usage error.
const ModeRules& mode_of(const App& app, const Choice& choice);
/// The names that do not depend on the ranks. Refuses a size or a parameter that the mode lacks.
Names chosen_names(const App& app, const Choice& choice);

}  // namespace assay::apps

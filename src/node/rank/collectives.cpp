#include "node/rank/collectives.hpp"

#include <cstdlib>

#include "base/command.hpp"
#include "base/file.hpp"

namespace assay::rank {
namespace {

void replace_collectives(const base::Variables& variables) {
  for (const char* name : collectives_names) {
    const auto found = variables.find(name);
    if (found == variables.end()) {
      unsetenv(name);
    } else {
      setenv(name, found->second.value().c_str(), 1);
    }
  }
}

}  // namespace

base::Variables collectives_of(const base::Command& command) {
  base::Variables variables;
  if (base::variable(command, collectives_token).value_or("").empty()) return variables;
  for (const char* name : collectives_names) {
    if (const auto value = base::variable(command, name)) variables[name] = value;
  }
  return variables;
}

void take_collectives(const Instructions& instructions, const base::Variables& launchers) {
  if (instructions.no_collectives) {
    replace_collectives({});
  } else if (!launchers.empty()) {
    replace_collectives(launchers);
  } else if (!instructions.collectives.empty()) {
    replace_collectives(base::parse_environ(base::read_file(instructions.collectives)));
  }
}

Fields collectives_fields() {
  if (collectives_of({}).empty()) return {};
  return {{"collectives", base::variable(collectives_job).value_or("")},
          {"collectives_min_nodes", base::variable(collectives_min_nodes).value_or("")}};
}

}  // namespace assay::rank

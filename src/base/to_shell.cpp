#include "base/command.hpp"
#include "base/secrets.hpp"

// Apart from command.cpp, which the static assay-rank takes without the rules for secrets.
namespace assay::base {

std::string to_shell(const Command& command) {
  std::vector<std::string> removed;
  std::string line;
  for (const auto& [name, value] : command.variables) {
    if (value) {
      const bool hidden =
          is_secret(name, *value) || (looks_secret(name) && value == variable(name));
      line += name + "=" + quote(hidden ? shell_variable(name) : *value) + " ";
    } else {
      removed.insert(removed.end(), {"-u", name});
    }
  }
  if (!removed.empty()) line += "env " + quote_all(removed) + " ";
  line = masked(line + quote_all(command.argv));
  std::error_code ignored;
  if (command.folder.empty() || std::filesystem::equivalent(command.folder, ".", ignored)) {
    return line;
  }
  return "(cd " + quote(command.folder.string()) + " && " + line + ")";
}

}  // namespace assay::base

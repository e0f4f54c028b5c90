#include "base/command.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "base/error.hpp"
#include "base/text.hpp"

namespace assay::base {
namespace {

// No real argument can hold a NUL, so one marks each end of a shell variable's name.
constexpr char variable_mark = '\0';

bool is_executable_file(const std::filesystem::path& path) {
  std::error_code ignored;
  return ::access(path.c_str(), X_OK) == 0 && std::filesystem::is_regular_file(path, ignored);
}

std::string quote_literal(std::string_view word) {
  constexpr std::string_view plain =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=%@:,./";
  if (!word.empty() && word.find_first_not_of(plain) == std::string_view::npos) {
    return std::string(word);
  }
  std::string quoted = "'";
  for (const char letter : word) quoted += letter == '\'' ? "'\\''" : std::string(1, letter);
  return quoted + "'";
}

}  // namespace

std::optional<std::string> variable(const std::string& name) {
  const char* value = std::getenv(name.c_str());
  return value != nullptr ? std::optional<std::string>(value) : std::nullopt;
}

std::optional<std::string> variable(const Command& command, const std::string& name) {
  for (const Variables* changes : {&command.variables, &command.inherited}) {
    if (const auto found = changes->find(name); found != changes->end()) return found->second;
  }
  return variable(name);
}

Variables parse_environ(std::string_view entries) {
  Variables all;
  for (const std::string_view entry : split(entries, '\0')) {
    const std::size_t equals = entry.find('=');
    if (equals == std::string_view::npos) continue;
    all[std::string(entry.substr(0, equals))] = entry.substr(equals + 1);
  }
  return all;
}

Variables own_variables() { return parse_environ(join(environment_of({}), {"\0", 1})); }

std::vector<std::string> environment_of(const Command& command) {
  Variables changes = command.variables;
  changes.insert(command.inherited.begin(), command.inherited.end());
  std::vector<std::string> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    const std::string_view name = text.substr(0, text.find('='));
    const auto same_name = [&](const auto& change) { return change.first == name; };
    if (std::ranges::none_of(changes, same_name)) entries.emplace_back(text);
  }
  for (const auto& [name, value] : changes) {
    if (value) entries.push_back(name + "=" + *value);
  }
  return entries;
}

std::optional<std::filesystem::path> find_program(const std::string& name, const Command& command) {
  if (name.empty()) return std::nullopt;
  const bool is_path = name.find('/') != std::string::npos;
  const std::string search = is_path ? "" : variable(command, "PATH").value_or("/usr/bin:/bin");
  std::string text;
  for (const std::string_view entry : split(search, ':')) {
    // Every run comes here, and making a path of each miss costs as much as asking the kernel.
    if (entry.starts_with('/') &&
        ::access(text.assign(entry).append("/").append(name).c_str(), X_OK) != 0) {
      continue;
    }
    const std::filesystem::path candidate = command.folder / entry / name;
    if (is_executable_file(candidate)) return std::filesystem::absolute(candidate);
  }
  return std::nullopt;
}

std::string shell_variable(std::string_view name) {
  return variable_mark + std::string(name) + variable_mark;
}

std::string quote(std::string_view word) {
  const auto parts = split(word, variable_mark);
  if (parts.size() == 1) return quote_literal(word);
  std::string quoted;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    if (i % 2 == 1) {
      quoted += "\"$" + std::string(parts[i]) + "\"";
    } else if (!parts[i].empty()) {
      quoted += quote_literal(parts[i]);
    }
  }
  return quoted;
}

std::string quote_all(const std::vector<std::string>& argv) {
  std::vector<std::string> quoted(argv.size());
  std::ranges::transform(argv, quoted.begin(), quote);
  return join(quoted, " ");
}

std::string host_name() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

std::filesystem::path own_program() {
  static const std::filesystem::path self = std::filesystem::read_symlink("/proc/self/exe");
  return self;
}

namespace {

// Assay's programs lie in bin/ and in libexec/assay/.
std::filesystem::path install_prefix() {
  const std::filesystem::path above = own_program().parent_path().parent_path();
  const bool is_helper = own_program().parent_path().string().ends_with("/libexec/assay");
  return is_helper ? above.parent_path() : above;
}

}  // namespace

std::filesystem::path shared_folder() { return install_prefix() / "share" / "assay"; }

std::filesystem::path helper_program(const std::string& name) {
  auto path = install_prefix() / "libexec" / "assay" / name;
  if (!is_executable_file(path)) {
    throw Error(Exit::failed, "Assay's helper " + path.string() + " is missing",
                "keep bin/ and libexec/ together, as `make install` lays them out");
  }
  return path;
}

}  // namespace assay::base

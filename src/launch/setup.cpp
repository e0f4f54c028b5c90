#include "launch/setup.hpp"

#include "base/command.hpp"
#include "base/secrets.hpp"
#include "base/supervise.hpp"
#include "base/text.hpp"
#include "launch/log.hpp"

namespace assay::launch {
namespace {

// A login profile often replaces PATH, so the caller's is put back in front. The environment
// leaves on a descriptor of its own, however the script ends, and never touches the disk.
constexpr const char* setup_frame = R"sh(
exec 9>&1 >&2
case ":$PATH:" in ":$1:"*) ;; *) PATH=$1:$PATH ;; esac
assay_dump() {
  printf '\0\0'
  for flag in s l c n d v; do printf '%s ' "$(ulimit -S -$flag)"; done
  printf '\0'
  /usr/bin/env -0
}
trap 'assay_status=$?; assay_dump >&9; exit $assay_status' EXIT
assay_script=$2
set --
eval "$assay_script"
)sh";

std::string login_shell() { return base::find_program("bash").value_or("/bin/sh"); }

base::Variables changes_in(std::string_view dump) {
  base::Variables changes = base::parse_environ(dump);
  for (const auto& [name, value] : base::own_variables()) {
    // One that the dump lacks is entered without a value, which removes it.
    if (changes[name] == value) changes.erase(name);
  }
  for (const char* shells_own : {"_", "PWD", "OLDPWD", "SHLVL"}) changes.erase(shells_own);
  return changes;
}

// In the order of the frame's `ulimit` flags, each with bash's unit.
std::map<int, rlim_t> limits_in(std::string_view dump) {
  constexpr std::array<std::pair<int, rlim_t>, 6> resources{{{RLIMIT_STACK, 1024},
                                                             {RLIMIT_MEMLOCK, 1024},
                                                             {RLIMIT_CORE, 1024},
                                                             {RLIMIT_NOFILE, 1},
                                                             {RLIMIT_DATA, 1024},
                                                             {RLIMIT_AS, 1024}}};
  const auto values = base::words(dump.substr(0, dump.find('\0')));
  std::map<int, rlim_t> limits;
  for (std::size_t i = 0; i < std::min(values.size(), resources.size()); ++i) {
    const auto [resource, unit] = resources[i];
    const auto count = base::to_number<rlim_t>(values[i]);
    const rlim_t soft = count ? *count * unit : RLIM_INFINITY;
    rlimit own{};
    getrlimit(resource, &own);
    if (soft / unit != own.rlim_cur / unit) limits[resource] = soft;
  }
  return limits;
}

}  // namespace

SetupResult run_setup(const std::string& script, const base::Command& context) {
  base::Command command = context;
  command.argv = {login_shell(), "-l",    "-c",
                  setup_frame,   "setup", base::variable(context, "PATH").value_or("/usr/bin:/bin"),
                  script};
  const base::Captured shell = base::capture(command, {});
  const std::size_t start = shell.out.find(std::string_view("\0\0", 2));
  const std::string_view dump = start == std::string::npos
                                    ? std::string_view()
                                    : std::string_view(shell.out).substr(start + 2);
  // A set-up that fails has left its environment too, and may have printed a part of it.
  base::learn_secrets(script);
  base::learn_secrets(base::Command{.inherited = base::parse_environ(dump)});
  const std::string shown = base::masked(script);
  const std::string output = base::masked(shell.err);
  if (!shell.ending.succeeded()) {
    throw base::Error(base::Exit::failed,
                      "the set-up '" + shown + "' " + base::describe(shell.ending) +
                          base::quoted_lines(last_lines_of(output)),
                      "try it in a login shell: bash -lc " + base::quote(shown));
  }
  if (start == std::string::npos) {
    throw base::usage_error("the set-up '" + shown + "' left no environment to keep",
                            "it must not exec another program, or replace the shell's EXIT trap");
  }
  return {changes_in(dump), limits_in(dump), output};
}

base::Command setup_as_shown(const std::string& script, base::Command context) {
  context.argv = {login_shell(), "-lc", script};
  return context;
}

}  // namespace assay::launch

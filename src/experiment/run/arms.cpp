#include "experiment/run/arms.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "base/console.hpp"
#include "base/shell_words.hpp"
#include "base/text.hpp"
#include "launch/libraries.hpp"
#include "launch/setup.hpp"

namespace assay::experiment {
namespace {

namespace fs = std::filesystem;

// What is alike in several arms is done once.
using InContext = std::tuple<std::string, fs::path, base::Variables, base::Variables>;

InContext in_context(const std::string& subject, const base::Command& command) {
  return {subject, command.folder, command.variables, command.inherited};
}

bool is_ordinary_file(const fs::path& path) {
  std::error_code ignored;
  const std::string name = path.lexically_normal();
  return !name.starts_with("/proc/") && !name.starts_with("/sys/") &&
         !(name.starts_with("/dev/") && !name.starts_with("/dev/shm/")) &&
         fs::is_regular_file(path, ignored);
}

void check_program(const ArmSpec& arm, const base::Command& command) {
  const std::string& name = command.argv[0];
  if (base::find_program(name, command)) return;
  const bool exists = is_ordinary_file(arm.folder / name);
  const bool is_path = name.find('/') != std::string::npos;
  std::string fix = is_path ? "check the path, which starts at " + arm.folder.string()
                            : "check its name and the PATH, or load it with --setup";
  if (exists) fix = is_path ? "run: chmod +x " + base::quote(name) : "write it as ./" + name;
  throw base::usage_error(fmt::format("{}: the program '{}' {}", arm.name, name,
                                      exists && is_path ? "is not executable" : "was not found"),
                          fix);
}

void refuse_nested_launcher(const ArmSpec& arm, const base::CommandLine& line) {
  const std::string first = line.programs.empty() ? "" : fs::path(line.programs[0]).filename();
  if (!first.starts_with("mpirun") && !first.starts_with("mpiexec") && first != "srun") return;
  throw base::usage_error(
      fmt::format("{}: the command starts with {}, but Assay launches the ranks itself", arm.name,
                  first),
      "give the program alone, and pass any flags of the launcher with --launcher-arg");
}

class InputFinder {
 public:
  explicit InputFinder(const Spec& spec) : spec_(spec) {
    for (const fs::path& path : spec.depends) {
      if (!is_ordinary_file(path) && !spec.dry_run) {
        throw base::usage_error("--depends: " + path.string() + " is not a file",
                                "name each file that the result depends on");
      }
      add(path, Role::dependency);
    }
  }

  /// Returns the libraries that the arm's programs load.
  std::vector<fs::path> add_arm(const ArmSpec& arm, const base::Command& command) {
    const base::CommandLine line = base::parse_command_line(arm.command);
    std::vector<fs::path> programs;
    for (const std::string& name : line.programs) {
      if (const auto program = base::find_program(name, command)) programs.push_back(*program);
    }
    const std::size_t certain = programs.size();
    for (const std::string& word : line.words) {
      for (const std::string& name : {word, word.substr(word.find('=') + 1)}) {
        if (!is_ordinary_file(arm.folder / name)) continue;
        add(arm.folder / name, Role::argument);
        if (base::find_program(arm.folder / name)) programs.push_back(arm.folder / name);
      }
    }
    std::vector<fs::path> libraries;
    for (std::size_t i = 0; i < programs.size(); ++i) {
      if (i < certain) add(programs[i], Role::program);
      const launch::Libraries& loaded = libraries_of(programs[i], command);
      // Behind a script or a shell, the libraries may be found by other means.
      if (i == 0 && certain > 0 && !line.needs_shell && !spec_.dry_run && !loaded.missing.empty()) {
        throw base::usage_error(fmt::format("{}: {} needs {}, which cannot be found", arm.name,
                                            programs[i].string(), loaded.missing[0]),
                                "load its module with --setup, or set LD_LIBRARY_PATH with --env");
      }
      for (const fs::path& library : loaded.found) add(library, Role::library);
      libraries.insert(libraries.end(), loaded.found.begin(), loaded.found.end());
    }
    return libraries;
  }

  Inputs take() { return std::move(inputs_); }

 private:
  const launch::Libraries& libraries_of(const fs::path& program, const base::Command& command) {
    const InContext key = in_context(program.lexically_normal(), command);
    if (!known_.contains(key)) known_[key] = launch::libraries_of(program, command);
    return known_[key];
  }

  void add(const fs::path& file, Role role) {
    // A link's own name is kept, so that pointing it elsewhere is a change.
    const fs::path path = fs::weakly_canonical(file.parent_path()) / file.filename();
    const auto is_it = [&](const fs::path& output) {
      return fs::weakly_canonical(output) == fs::weakly_canonical(path);
    };
    if (spec_.dry_run || std::ranges::any_of(spec_.writes, is_it)) return;
    const auto [entry, added] = inputs_.try_emplace(path, Input{role});
    if (added) entry->second.fingerprint = fingerprint_of(path);
    entry->second.role = std::min(entry->second.role, role);
  }

  const Spec& spec_;
  Inputs inputs_;
  std::map<InContext, launch::Libraries> known_;
};

void choose_launcher(const Spec& spec, const ArmSpec& arm, const std::vector<fs::path>& libraries,
                     launch::Program& program) {
  using launch::Launcher;
  const bool several =
      std::ranges::any_of(spec.scales, [](Scale scale) { return scale.ranks > 1; });
  if (arm.launcher == Launcher::srun || arm.launcher == Launcher::flux) {
    throw base::usage_error(arm.name + ": that launcher needs a cluster",
                            "on this machine, use --launcher mpirun or none");
  }
  if (arm.launcher == Launcher::none) {
    if (!arm.launcher_arguments.empty()) {
      throw base::usage_error(arm.name + ": --launcher none takes no --launcher-arg",
                              "leave out one of the two");
    }
    const auto is_mpi = [](const fs::path& path) { return rank::mpi_family_of(path.native()); };
    if (several && std::ranges::any_of(libraries, [&](auto& p) { return is_mpi(p).has_value(); })) {
      throw base::usage_error(arm.name +
                                  ": without a launcher, each rank of this MPI program "
                                  "would run as a world of its own",
                              "leave out --launcher none");
    }
    return;
  }
  program.mpi = launch::choose_mpi(libraries, arm.mpi, program.command);
  if (spec.dry_run && !arm.setup.empty()) {
    if (!program.mpi) program.mpi = launch::Mpi{.version = "Open MPI"};
    program.mpi->mpirun = program.mpi->mpirun.value_or("mpirun");
    program.mpi->reason += " (a real run decides after the set-up)";
  }
  if (!program.mpi && !several && arm.launcher == Launcher::automatic) return;
  if (!program.mpi || !program.mpi->mpirun) {
    throw base::usage_error(
        fmt::format("{}: found no mpirun{}", arm.name,
                    program.mpi ? " of " + program.mpi->version : ""),
        "load the MPI with --setup or name its mpirun with --mpi; for a program that does not use "
        "MPI, pass --launcher none");
  }
  program.launcher = Launcher::mpirun;
  program.launcher_arguments = arm.launcher_arguments;
  base::note(fmt::format("{}: ranks start through {} ({}), {}", arm.name, program.mpi->version,
                         program.mpi->mpirun->string(), program.mpi->reason));
}

// If one arm passes through a login shell, all do, or its profile would be part of the comparison.
void run_setups(const Spec& spec, ReadyArms& ready) {
  if (std::ranges::all_of(spec.arms, [](const ArmSpec& arm) { return arm.setup.empty(); })) return;
  std::map<InContext, launch::SetupResult> done;
  for (std::size_t i = 0; i < spec.arms.size(); ++i) {
    base::Command& command = ready.programs[i].command;
    const std::string script = spec.arms[i].setup.empty() ? ":" : spec.arms[i].setup;
    const InContext key = in_context(script, command);
    if (!done.contains(key)) {
      base::echo(launch::setup_as_shown(script, command));
      done[key] = launch::run_setup(script, command);
      ready.setup_output[i] = done[key].output;
    }
    command.inherited.merge(base::Variables(done[key].changes));
  }
}

}  // namespace

ReadyArms make_arms_ready(const Spec& spec) {
  ReadyArms ready{.setup_output = std::vector<std::string>(spec.arms.size())};
  for (const ArmSpec& arm : spec.arms) {
    base::Command command{base::argv_of(arm.command), arm.variables, {}, arm.folder};
    for (const std::string& name : arm.unrecorded) {
      if (!base::looks_secret(name)) command.inherited.insert(command.variables.extract(name));
    }
    ready.programs.push_back({std::move(command)});
  }
  if (!spec.dry_run) run_setups(spec, ready);
  InputFinder finder(spec);
  for (std::size_t i = 0; i < spec.arms.size(); ++i) {
    const ArmSpec& arm = spec.arms[i];
    launch::Program& program = ready.programs[i];
    if (!spec.dry_run || arm.setup.empty()) check_program(arm, program.command);
    const auto libraries = finder.add_arm(arm, program.command);
    if (!spec.has_ranks) continue;
    refuse_nested_launcher(arm, base::parse_command_line(arm.command));
    choose_launcher(spec, arm, libraries, program);
  }
  ready.inputs = finder.take();
  return ready;
}

base::Command hook_command(const launch::Program& program, const std::string& line) {
  base::Command command = program.command;
  command.argv = {"/bin/sh", "-c", line};
  return command;
}

}  // namespace assay::experiment

#include "base/spawn.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdlib>

namespace assay::base {
namespace {

std::vector<char*> pointers_to(std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (std::string& text : strings) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

struct SpawnSettings {
  posix_spawn_file_actions_t actions{};
  posix_spawnattr_t attributes{};

  SpawnSettings(const std::array<int, 3>& streams, Group group) {
    posix_spawn_file_actions_init(&actions);
    for (int target = 0; target < 3; ++target) {
      const int source = streams[static_cast<std::size_t>(target)];
      if (source < 0) {
        posix_spawn_file_actions_addopen(&actions, target, "/dev/null", O_RDWR, 0);
      } else if (source != target) {
        posix_spawn_file_actions_adddup2(&actions, source, target);
      }
    }
    posix_spawnattr_init(&attributes);
    sigset_t signals;
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes, &signals);
    for (const int signal : {SIGINT, SIGTERM, SIGPIPE, SIGXFSZ}) sigaddset(&signals, signal);
    posix_spawnattr_setsigdefault(&attributes, &signals);
    int flags = POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF;
    if (group == Group::own) flags |= POSIX_SPAWN_SETPGROUP;
    if (group == Group::own_session) flags |= POSIX_SPAWN_SETSID;
    posix_spawnattr_setflags(&attributes, static_cast<short>(flags));
  }
  SpawnSettings(const SpawnSettings&) = delete;
  SpawnSettings& operator=(const SpawnSettings&) = delete;
  ~SpawnSettings() {
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
  }
};

// Lends our working folder to a child: glibc 2.28, which clusters still run, has no spawn action
// that changes it.
class FolderVisit {
 public:
  explicit FolderVisit(const std::filesystem::path& folder) {
    if (folder.empty()) return;
    home_ = Descriptor(::open(".", O_PATH | O_CLOEXEC));
    if (!home_ || ::chdir(folder.c_str()) != 0) {
      throw system_error("cannot work in " + folder.string(), Exit::usage);
    }
  }
  FolderVisit(const FolderVisit&) = delete;
  FolderVisit& operator=(const FolderVisit&) = delete;
  ~FolderVisit() {
    if (home_) std::ignore = ::fchdir(home_.get());
  }

 private:
  Descriptor home_;
};

// Lends our soft limits to a child in the same way.
class LimitsLoan {
 public:
  explicit LimitsLoan(const std::map<int, rlim_t>& limits) {
    for (const auto& [resource, soft] : limits) {
      rlimit& own = own_[resource];
      getrlimit(resource, &own);
      const rlimit lent{std::min(soft, own.rlim_max), own.rlim_max};
      setrlimit(resource, &lent);
    }
  }
  LimitsLoan(const LimitsLoan&) = delete;
  LimitsLoan& operator=(const LimitsLoan&) = delete;
  ~LimitsLoan() {
    for (const auto& [resource, own] : own_) setrlimit(resource, &own);
  }

 private:
  std::map<int, rlimit> own_;
};

// Finds the program, and calls `start(path, argv, envp)`, which returns an errno, in the command's
// folder and under its limits.
template <typename Start>
void start_program(const Command& command, const Start& start) {
  const std::string& name = command.argv.at(0);
  const auto program = find_program(name, command);
  if (!program) {
    throw usage_error("cannot run '" + name + "': no such program, or it is not executable",
                      "check its name, its permissions and the PATH");
  }
  std::vector<std::string> argv = command.argv;
  std::vector<std::string> environment = environment_of(command);
  const auto envp = pointers_to(environment);
  const FolderVisit visit(command.folder);
  const LimitsLoan loan(command.limits);
  int failure = start(program->c_str(), pointers_to(argv).data(), envp.data());
  if (failure == ENOEXEC && !read_if_present(*program, 4).starts_with("\177ELF")) {
    // A script without a #! line, which a shell would run too.
    argv[0] = *program;
    argv.insert(argv.begin(), "sh");
    failure = start("/bin/sh", pointers_to(argv).data(), envp.data());
  }
  errno = failure;
  if (failure == ENOENT) {
    throw usage_error("cannot run " + program->string() + ": its interpreter is missing",
                      "check its #! line, and that the line does not end in a carriage return");
  }
  if (failure != 0) throw system_error("cannot run " + program->string(), Exit::usage);
}

}  // namespace

Pipe make_pipe() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw system_error("cannot create a pipe");
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

Spawned spawn(const Command& command, const std::array<int, 3>& streams, Group group) {
  const SpawnSettings settings(streams, group);
  Spawned child;
  start_program(command, [&](const char* path, char* const* argv, char* const* envp) {
    child.start = Clock::now();
    return posix_spawn(&child.pid, path, &settings.actions, &settings.attributes, argv, envp);
  });
  return child;
}

void replace_process(const Command& command) {
  start_program(command, [](const char* path, char* const* argv, char* const* envp) {
    execve(path, argv, envp);
    return errno;
  });
  std::abort();
}

}  // namespace assay::base

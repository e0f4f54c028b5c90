// The programs that a process starts, and the libraries that it loads.

#include <alloca.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <stdarg.h>
#include <stdbool.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "notes.h"

// NOLINTBEGIN(bugprone-macro-parentheses, readability-identifier-naming)

static const char* own_path = "";
static pid_t first_pid;

static int note_library(struct dl_phdr_info* library, size_t size, void* unused) {
  (void)size, (void)unused;
  if (strchr(library->dlpi_name, '/') != NULL && strcmp(library->dlpi_name, own_path) != 0)
    note(note_read, AT_FDCWD, library->dlpi_name);
  return 0;
}

// Replacing dlopen would change where it searches, so the list is read whenever it may be lost.
// After a fork, another thread may have taken the loader's lock with it.
__attribute__((destructor)) static void note_libraries(void) {
  if (notes_folder() != NULL && getpid() == first_pid) dl_iterate_phdr(note_library, NULL);
}

REPLACE(int, dlclose, void* library) {
  note_libraries();
  return HIDDEN(dlclose)(library);
}

REPLACE(void, _exit, int status) {
  note_libraries();
  HIDDEN(_exit)(status);
}

// AddressSanitizer otherwise refuses to start behind a preloaded library.
__attribute__((visibility("default"))) const char* __asan_default_options(void) {
  return "verify_asan_link_order=0";
}

static bool note_if_executable(const char* path) {
  if (syscall(SYS_faccessat, AT_FDCWD, path, X_OK) != 0) return false;
  note(note_executed, AT_FDCWD, path);
  return true;
}

static void note_program(const char* name, bool searches) {
  if (!searches || strchr(name, '/') != NULL) {
    note_if_executable(name);
    return;
  }
  const char* rest = value_in(environ, "PATH");
  for (rest = rest != NULL ? rest : "/bin:/usr/bin";; ++rest) {
    const size_t length = strcspn(rest, ":");
    char path[PATH_MAX];
    if (length + strlen(name) + 2 <= sizeof path) {
      stpcpy(stpcpy(mempcpy(path, rest, length), length > 0 ? "/" : ""), name);
      if (note_if_executable(path)) return;
    }
    rest += length;
    if (*rest == '\0') return;
  }
}

struct Start {
  const char* name;
  bool searches;
  char* const* argv;
  bool spawns;  // the rest are posix_spawn's
  pid_t* pid;
  const void* actions;
  const void* attributes;
};

static int start_watched(struct Start start, char* const* variables);

REPLACE(int, execve, const char* name, char* const* argv, char* const* variables) {
  return start_watched((struct Start){name, false, argv}, variables);
}

REPLACE(int, execvpe, const char* name, char* const* argv, char* const* variables) {
  return start_watched((struct Start){name, true, argv}, variables);
}

#define SPAWN(function, searches)                                                              \
  REPLACE(int, function, pid_t* pid, const char* name, const void* actions,                    \
          const void* attributes, char* const* argv, char* const* variables) {                 \
    return start_watched((struct Start){name, searches, argv, true, pid, actions, attributes}, \
                         variables);                                                           \
  }
SPAWN(posix_spawn, false)
SPAWN(posix_spawnp, true)

static int start_as_asked(struct Start start, char* const* variables) {
  if (!start.spawns)
    return (start.searches ? HIDDEN(execvpe) : HIDDEN(execve))(start.name, start.argv, variables);
  return (start.searches ? HIDDEN(posix_spawnp) : HIDDEN(posix_spawn))(
      start.pid, start.name, start.actions, start.attributes, start.argv, variables);
}

// `env -i`, or a script's own LD_PRELOAD, would otherwise end the watch.
static int start_watched(struct Start start, char* const* variables) {
  const char* folder = notes_folder();
  if (folder == NULL) return start_as_asked(start, variables);
  note_libraries();
  note_program(start.name, start.searches);
  const char* others = value_in(variables, "LD_PRELOAD");
  if (others == NULL) others = "";
  size_t count = 0;
  while (variables != NULL && variables[count] != NULL) ++count;
  char** kept = (char**)alloca((count + 3) * sizeof(char*));
  char** end = kept;
  const bool preloads = strstr(others, own_path) != NULL;
  for (size_t i = 0; i < count; ++i) {
    if (preloads || strncmp(variables[i], "LD_PRELOAD=", 11) != 0) *end++ = variables[i];
  }
  if (!preloads) {
    *end = alloca(sizeof "LD_PRELOAD=:" + strlen(others) + strlen(own_path));
    char* at = stpcpy(stpcpy(*end++, "LD_PRELOAD="), others);
    stpcpy(stpcpy(at, others[0] != '\0' ? ":" : ""), own_path);
  }
  if (value_in(variables, FOLDER_VARIABLE) == NULL) {
    *end = alloca(sizeof FOLDER_VARIABLE + 1 + strlen(folder));
    stpcpy(stpcpy(*end++, FOLDER_VARIABLE "="), folder);
  }
  *end = NULL;
  return start_as_asked(start, kept);
}

#define EXEC_VECTOR(function, searches)                                  \
  EXPORT(int, function, const char* name, char* const* argv) {           \
    return start_watched((struct Start){name, searches, argv}, environ); \
  }
EXEC_VECTOR(execv, false)
EXEC_VECTOR(execvp, true)

#define EXEC_LIST(function, searches, variables)                                      \
  EXPORT(int, function, const char* name, char* first, ...) {                         \
    va_list rest;                                                                     \
    va_start(rest, first);                                                            \
    size_t count = 1;                                                                 \
    for (const char* word = first; word != NULL; word = va_arg(rest, char*)) ++count; \
    va_end(rest);                                                                     \
    char** argv = (char**)alloca(count * sizeof(char*));                              \
    argv[0] = first;                                                                  \
    va_start(rest, first);                                                            \
    for (size_t i = 1; i < count; ++i) argv[i] = va_arg(rest, char*);                 \
    char* const* given = variables;                                                   \
    va_end(rest);                                                                     \
    return start_watched((struct Start){name, searches, argv}, given);                \
  }
EXEC_LIST(execl, false, environ)
EXEC_LIST(execlp, true, environ)
EXEC_LIST(execle, false, va_arg(rest, char**))

__attribute__((constructor)) static void start_programs(void) {
  // These are called after vfork, where dlsym is not safe.
  (void)HIDDEN(execve), (void)HIDDEN(execvpe), (void)HIDDEN(_exit);
  Dl_info own;
  if (notes_folder() == NULL || dladdr(&first_pid, &own) == 0) return;
  own_path = own.dli_fname;
  first_pid = getpid();
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  note(note_started, AT_FDCWD, (const char*)getauxval(AT_EXECFN));
  // That of a script is its interpreter.
  char program[PATH_MAX] = "";
  syscall(SYS_readlinkat, AT_FDCWD, "/proc/self/exe", program, sizeof program - 1);
  note(note_started, AT_FDCWD, program);
  note_libraries();
}

// NOLINTEND(bugprone-macro-parentheses, readability-identifier-naming)

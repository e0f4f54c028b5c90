#include "notes.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

enum { slots = 1 << 15, most_probes = 64, largest_log = 64 << 20, first_descriptor = 700 };

static bool has_looked;
static bool is_further_rank;
static char folder_path[PATH_MAX];
// One for each host, since a network file system does not keep two hosts' appends apart.
static char log_path[PATH_MAX + sizeof(struct utsname)];
static int log_descriptor = -1;
static struct stat log_status;
static uint64_t noted[slots];

static bool starts_with(const char* text, const char* start) {
  return strncmp(text, start, strlen(start)) == 0;
}

const char* value_in(char* const* variables, const char* name) {
  for (; variables != NULL && *variables != NULL; ++variables) {
    if (starts_with(*variables, name) && (*variables)[strlen(name)] == '=')
      return *variables + strlen(name) + 1;
  }
  return NULL;
}

void* hidden(void** cache, const char* name) {
  if (*cache == NULL) *cache = dlsym(RTLD_NEXT, name);
  return *cache;
}

const char* notes_folder(void) {
  if (!has_looked && environ != NULL) {
    has_looked = true;
    const char* rank = value_in(environ, "ASSAY_LOCAL_RANK");
    const char* folder = rank != NULL ? value_in(environ, RANKS_FOLDER_VARIABLE) : NULL;
    is_further_rank = folder != NULL && strcmp(rank, "0") != 0;
    if (folder == NULL) folder = value_in(environ, FOLDER_VARIABLE);
    struct utsname system;
    if (folder == NULL || strlen(folder) >= PATH_MAX || uname(&system) != 0) return NULL;
    stpcpy(stpcpy(stpcpy(log_path, folder), "/on-"), system.nodename);
    stpcpy(folder_path, folder);
  }
  return folder_path[0] != '\0' ? folder_path : NULL;
}

// The program may have closed the descriptor, and given its number to a file of its own.
static bool holds_log(void) {
  struct stat now;
  if (log_descriptor < 0 || syscall(SYS_fstat, log_descriptor, &now) != 0) return false;
  if (now.st_dev != log_status.st_dev || now.st_ino != log_status.st_ino) return false;
  log_status = now;
  return true;
}

// A log that lacks a note says so by its mode, which takes no space on a full disk.
static void append(const char* record, size_t length, bool fits) {
  int log = log_descriptor;
  if (!holds_log()) {
    log = (int)syscall(SYS_openat, AT_FDCWD, log_path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC,
                       S_IRUSR | S_IWUSR);
    // The warm-up is over, and this is a server that a hook left running.
    if (log < 0 && errno == ENOENT) folder_path[0] = '\0';
    if (log < 0) return;
    syscall(SYS_fstat, log, &log_status);
    log_descriptor = (int)syscall(SYS_fcntl, log, F_DUPFD_CLOEXEC, first_descriptor);
  } else if (log_status.st_nlink == 0) {
    folder_path[0] = '\0';
  }
  if (!fits || log_status.st_size > largest_log ||
      syscall(SYS_write, log, record, length) != (long)length) {
    syscall(SYS_fchmod, log, S_IRUSR);
  }
  if (log != log_descriptor) syscall(SYS_close, log);
}

static void append_once(const char* record) {
  uint64_t hash = 0xcbf29ce484222325;  // FNV-1a
  for (const char* at = record; *at != '\0'; ++at) hash = (hash ^ (uint8_t)*at) * 0x100000001b3;
  bool fits = false;
  for (uint64_t probe = 0; probe < most_probes && !fits; ++probe) {
    uint64_t held = 0;
    fits = __atomic_compare_exchange_n(&noted[(hash + probe) % slots], &held, hash, false,
                                       __ATOMIC_RELAXED, __ATOMIC_RELAXED);
    if (held == hash) return;
  }
  append(record, strlen(record) + 1, fits);
}

// Returns its length, or a negative number.
static long path_of_folder(int folder, char* path) {
  if (folder == AT_FDCWD) return syscall(SYS_getcwd, path, PATH_MAX) - 1;
  char link[] = "/proc/self/fd/          ";
  char* end = strchr(link, ' ');
  for (int rest = folder; rest > 9; rest /= 10) ++end;
  end[1] = '\0';
  for (int rest = folder; *end != '/'; rest /= 10) *end-- = (char)('0' + rest % 10);
  return syscall(SYS_readlinkat, AT_FDCWD, link, path, PATH_MAX - 1);
}

// A node's further ranks leave the system's files to its first, which keeps a large job's notes
// short.
static bool is_of_interest(enum Note kind, const char* path) {
  if (kind == note_executed || kind == note_started) return true;
  if (starts_with(path, "/proc/") || starts_with(path, "/sys/")) return false;
  if (starts_with(path, "/dev/")) return starts_with(path, "/dev/shm/");
  return !is_further_rank || (kind != note_probed && !starts_with(path, "/usr/") &&
                              !starts_with(path, "/lib") && !starts_with(path, "/etc/"));
}

void note(enum Note kind, int folder, const char* path) {
  if (path == NULL || path[0] == '\0' || notes_folder() == NULL) return;
  const int saved = errno;
  char record[PATH_MAX + 2];
  record[0] = (char)kind;
  long length = 0;
  if (path[0] != '/') {
    length = path_of_folder(folder, record + 1);
    if (length > 0) record[++length] = '/';
  }
  if (length >= 0 && (size_t)length + strlen(path) < PATH_MAX) {
    stpcpy(record + 1 + length, path);
    if (record[1] == '/' && is_of_interest(kind, record + 1)) append_once(record);
  }
  errno = saved;
}

// The C library's ways to open a file, or to ask after one.

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdbool.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "notes.h"

// NOLINTBEGIN(bugprone-macro-parentheses, readability-identifier-naming)

static void note_open(bool opened, int folder, const char* path, int flags) {
  const int access = flags & O_ACCMODE;
  if ((flags & O_TMPFILE) == O_TMPFILE) return;
  if (!opened) {
    if (errno == ENOENT && access != O_WRONLY) note(note_probed, folder, path);
  } else if ((flags & O_PATH) != 0) {
    note(note_probed, folder, path);
  } else if ((flags & (O_TRUNC | O_EXCL)) != 0) {
    note(note_made, folder, path);
  } else {
    if (access != O_WRONLY) note(note_read, folder, path);
    if (access != O_RDONLY) note(note_updated, folder, path);
  }
}

// Straight to the kernel: an allocator may open a file as it starts, and dlsym allocates.
static int open_and_note(int folder, const char* path, int flags, unsigned mode) {
  const int opened = (int)syscall(SYS_openat, folder, path, flags, mode);
  note_open(opened >= 0, folder, path, flags);
  return opened;
}

static bool has_started;
__attribute__((constructor)) static void start_files(void) { has_started = true; }

#define OPEN(name, folder, arguments, ...)                             \
  REPLACE(int, name, __VA_ARGS__, int flags, ...) {                    \
    va_list rest;                                                      \
    va_start(rest, flags);                                             \
    const unsigned mode = va_arg(rest, unsigned);                      \
    va_end(rest);                                                      \
    if (!has_started) return open_and_note(folder, path, flags, mode); \
    const int opened = HIDDEN(name) arguments;                         \
    note_open(opened >= 0, folder, path, flags);                       \
    return opened;                                                     \
  }
OPEN(open, AT_FDCWD, (path, flags, mode), const char* path)
OPEN(open64, AT_FDCWD, (path, flags, mode), const char* path)
OPEN(openat, folder, (folder, path, flags, mode), int folder, const char* path)
OPEN(openat64, folder, (folder, path, flags, mode), int folder, const char* path)

// A function that returns a negative number if it fails.
#define WATCH(name, arguments, noting, ...)    \
  REPLACE(int, name, __VA_ARGS__) {            \
    const int result = HIDDEN(name) arguments; \
    noting;                                    \
    return result;                             \
  }
// These are what _FORTIFY_SOURCE makes of the above.
WATCH(__open_2, (path, flags), note_open(result >= 0, AT_FDCWD, path, flags), const char* path,
      int flags)
WATCH(__open64_2, (path, flags), note_open(result >= 0, AT_FDCWD, path, flags), const char* path,
      int flags)
WATCH(__openat_2, (folder, path, flags), note_open(result >= 0, folder, path, flags), int folder,
      const char* path, int flags)
WATCH(__openat64_2, (folder, path, flags), note_open(result >= 0, folder, path, flags), int folder,
      const char* path, int flags)
WATCH(creat, (path, mode), note_open(result >= 0, AT_FDCWD, path, O_WRONLY | O_TRUNC),
      const char* path, unsigned mode)
WATCH(creat64, (path, mode), note_open(result >= 0, AT_FDCWD, path, O_WRONLY | O_TRUNC),
      const char* path, unsigned mode)

static void note_result(int result, enum Note kind, int folder, const char* path) {
  if (result >= 0 || (kind == note_probed && errno == ENOENT)) note(kind, folder, path);
}
WATCH(mkstemp, (path), note_result(result, note_made, AT_FDCWD, path), char* path)
WATCH(mkstemp64, (path), note_result(result, note_made, AT_FDCWD, path), char* path)
WATCH(mkdir, (path, mode), note_result(result, note_made, AT_FDCWD, path), const char* path,
      unsigned mode)
WATCH(rename, (from, to), note_result(result, note_named, AT_FDCWD, to), const char* from,
      const char* to)
WATCH(renameat, (in, from, folder, to), note_result(result, note_named, folder, to), int in,
      const char* from, int folder, const char* to)
WATCH(renameat2, (in, from, folder, to, flags), note_result(result, note_named, folder, to), int in,
      const char* from, int folder, const char* to, unsigned flags)
WATCH(link, (from, to), note_result(result, note_named, AT_FDCWD, to), const char* from,
      const char* to)
WATCH(linkat, (in, from, folder, to, flags), note_result(result, note_named, folder, to), int in,
      const char* from, int folder, const char* to, int flags)
WATCH(symlink, (from, to), note_result(result, note_named, AT_FDCWD, to), const char* from,
      const char* to)
WATCH(symlinkat, (from, folder, to), note_result(result, note_named, folder, to), const char* from,
      int folder, const char* to)
WATCH(unlink, (path), note_result(result, note_named, AT_FDCWD, path), const char* path)
WATCH(unlinkat, (folder, path, flags), note_result(result, note_named, folder, path), int folder,
      const char* path, int flags)
WATCH(access, (path, mode), note_result(result, note_probed, AT_FDCWD, path), const char* path,
      int mode)
WATCH(eaccess, (path, mode), note_result(result, note_probed, AT_FDCWD, path), const char* path,
      int mode)
WATCH(faccessat, (folder, path, mode, flags), note_result(result, note_probed, folder, path),
      int folder, const char* path, int mode, int flags)
WATCH(statx, (folder, path, flags, mask, status), note_result(result, note_probed, folder, path),
      int folder, const char* path, int flags, unsigned mask, void* status)

// Before glibc 2.33 these had the names with an x, and dlsym finds only the kind that is current.
#define STAT(name, folder, flags, arguments, ...)                                       \
  REPLACE(int, name, __VA_ARGS__) {                                                     \
    const int result = has_started && HIDDEN(name) != NULL                              \
                           ? HIDDEN(name) arguments                                     \
                           : (int)syscall(SYS_newfstatat, folder, path, status, flags); \
    note_result(result, note_probed, folder, path);                                     \
    return result;                                                                      \
  }
#define STATS(size)                                                                                \
  STAT(stat##size, AT_FDCWD, 0, (path, status), const char* path, void* status)                    \
  STAT(lstat##size, AT_FDCWD, AT_SYMLINK_NOFOLLOW, (path, status), const char* path, void* status) \
  STAT(fstatat##size, folder, flags, (folder, path, status, flags), int folder, const char* path,  \
       void* status, int flags)                                                                    \
  STAT(__xstat##size, AT_FDCWD, 0, (version, path, status), int version, const char* path,         \
       void* status)                                                                               \
  STAT(__lxstat##size, AT_FDCWD, AT_SYMLINK_NOFOLLOW, (version, path, status), int version,        \
       const char* path, void* status)                                                             \
  STAT(__fxstatat##size, folder, flags, (version, folder, path, status, flags), int version,       \
       int folder, const char* path, void* status, int flags)
STATS()
STATS(64)

static int flags_of(const char* mode) {
  const int access = strchr(mode, '+') != NULL ? O_RDWR : mode[0] == 'r' ? O_RDONLY : O_WRONLY;
  return mode[0] == 'w' ? access | O_TRUNC : access;
}

#define STREAM(name, arguments, flags, ...)           \
  REPLACE(void*, name, __VA_ARGS__) {                 \
    void* opened = HIDDEN(name) arguments;            \
    note_open(opened != NULL, AT_FDCWD, path, flags); \
    return opened;                                    \
  }
STREAM(fopen, (path, mode), flags_of(mode), const char* path, const char* mode)
STREAM(fopen64, (path, mode), flags_of(mode), const char* path, const char* mode)
STREAM(freopen, (path, mode, old), flags_of(mode), const char* path, const char* mode, void* old)
STREAM(freopen64, (path, mode, old), flags_of(mode), const char* path, const char* mode, void* old)
STREAM(opendir, (path), O_RDONLY, const char* path)

// NOLINTEND(bugprone-macro-parentheses, readability-identifier-naming)

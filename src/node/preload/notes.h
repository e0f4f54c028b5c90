#pragma once

// assay-opened.so is preloaded into warm-ups, and notes the files that they touch. It runs inside
// other people's programs, in signal handlers and after vfork, so it allocates nothing, and makes
// its own system calls. launch/opened.cpp reads the notes: each is a letter, a path and a NUL.

#define FOLDER_VARIABLE "ASSAY_OPENED"
/// The same, but launchers stay unwatched: it holds only for processes that have a rank.
#define RANKS_FOLDER_VARIABLE "ASSAY_OPENED_BY_RANKS"

enum Note {
  note_read = 'r',      ///< a file or a folder
  note_made = 'm',      ///< written from its start, so what it held is of no account
  note_named = 'n',     ///< a name that was given to a file or a link, or removed
  note_updated = 'u',   ///< opened for writing, with its content kept
  note_probed = 'p',    ///< only looked for, or at
  note_executed = 'x',  ///< about to be
  note_started = 's',   ///< executed, and with this library in it
};

#ifndef __cplusplus

/// Where the notes go; null in a process that is not watched.
const char* notes_folder(void);
/// `path` may be relative to the descriptor `folder`. It leaves errno alone.
void note(enum Note kind, int folder, const char* path);
/// The value of `name` among `variables`, or null. A shell has a getenv of its own.
const char* value_in(char* const* variables, const char* name);
/// The function that this library's own of that name hides.
void* hidden(void** cache, const char* name);

// The label gives it the C library's name, whatever the headers declare or rename.
#define EXPORT(type, name, ...)                                                       \
  __attribute__((visibility("default"))) type own_##name(__VA_ARGS__) __asm__(#name); \
  type own_##name(__VA_ARGS__)
#define REPLACE(type, name, ...) \
  static void* hidden_##name;    \
  EXPORT(type, name, __VA_ARGS__)
#define HIDDEN(name) ((__typeof__(&own_##name))hidden(&hidden_##name, #name))

#endif

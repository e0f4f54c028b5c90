// Preloaded, it kills its process with SIGKILL once that has given DIE_AFTER_WRITE files their
// names, by link(2) or renameat(2). The process's children are spared.

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <string_view>

namespace {

long writes_left = [] {
  const char* count = std::getenv("DIE_AFTER_WRITE");
  const long left = count != nullptr ? std::strtol(count, nullptr, 10) : 0;
  // assay replaces itself with assay-workflow, which does the writing.
  if (std::string_view(program_invocation_short_name) != "assay") unsetenv("LD_PRELOAD");
  return left;
}();

int counted(long result) {
  if (result == 0 && --writes_left == 0) raise(SIGKILL);
  return static_cast<int>(result);
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" int link(const char* from, const char* to) noexcept {
  return counted(syscall(SYS_linkat, AT_FDCWD, from, AT_FDCWD, to, 0));
}

extern "C" int renameat(int from_folder, const char* from, int to_folder, const char* to) noexcept {
  return counted(syscall(SYS_renameat2, from_folder, from, to_folder, to, 0));
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

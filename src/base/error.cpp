#include "base/error.hpp"

#include <cerrno>
#include <system_error>

namespace assay::base {
namespace {

const char* fix_for_errno(int number) {
  switch (number) {
    case ENOSPC:
    case EDQUOT:
    case EFBIG:
      return "free some space or quota, then run the same command again";
    case EACCES:
    case EPERM:
    case EROFS:
      return "check the permissions, or name another place";
    case ENOENT:
    case ENOTDIR:
    case EISDIR:
      return "check the path";
    default:
      return "remove the cause, then run the same command again";
  }
}

}  // namespace

Error system_error(const std::string& action, Exit exit) {
  const int number = errno;
  return {exit, action + ": " + std::generic_category().message(number), fix_for_errno(number)};
}

}  // namespace assay::base

#include "launch/claims.hpp"

#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "base/command.hpp"
#include "base/hash.hpp"
#include "base/process_list.hpp"

namespace assay::launch {
namespace {

// Assays that run under another share out what that one holds, so its mark sets them apart. It is
// read at start-up, before this process sets its own.
const std::string claims_scope = base::variable("ASSAY_CLAIMS").value_or("") + "\n" +
                                 base::variable(base::mark_variable).value_or("") + "\n";

// `call` is bind or connect. Empty, with errno set, if it fails.
base::Descriptor claim_socket(const std::string& name, decltype(&::connect) call) {
  sockaddr_un address{.sun_family = AF_UNIX};
  const std::string path = "assay-claim-" + base::sha256(claims_scope + name);
  path.copy(&address.sun_path[1], path.size());
  base::Descriptor socket(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  const auto length = static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + 1 + path.size());
  if (socket && call(socket.get(), reinterpret_cast<const sockaddr*>(&address), length) != 0) {
    const int cause = errno;
    socket.close();
    errno = cause;
  }
  return socket;
}

}  // namespace

bool Claims::take(const std::string& name) {
  if (held_.contains(name)) return true;
  base::Descriptor socket = claim_socket(name, ::bind);
  if (!socket && errno == EADDRINUSE) return false;
  if (!socket) throw base::system_error("cannot claim " + name);
  // Nothing is ever accepted, but the kernel tells a caller who listens.
  ::listen(socket.get(), SOMAXCONN);
  held_[name] = std::move(socket);
  return true;
}

void Claims::keep_only(const std::vector<std::string>& names) {
  std::erase_if(held_,
                [&](const auto& held) { return std::ranges::count(names, held.first) == 0; });
}

std::string Claims::holder_of(const std::string& name) {
  const base::Descriptor socket = claim_socket(name, ::connect);
  ucred holder{};
  socklen_t size = sizeof holder;
  if (!socket || getsockopt(socket.get(), SOL_SOCKET, SO_PEERCRED, &holder, &size) != 0 ||
      holder.pid == 0) {
    return "another Assay";
  }
  return holder.uid == geteuid() ? "another Assay (process " + std::to_string(holder.pid) + ")"
                                 : "another user's Assay";
}

}  // namespace assay::launch

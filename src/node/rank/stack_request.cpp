#include "node/rank/stack_request.hpp"

#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <cerrno>

#include "base/file.hpp"
#include "base/signals.hpp"
#include "base/text.hpp"

namespace assay::rank {
namespace {

constexpr int seconds_to_answer = 3;
constexpr std::string_view notice_only = " debugger";
constexpr const char* noted = "noted";

// `join` is bind or connect.
template <typename Join>
base::Descriptor meeting_socket(const base::ProcessInfo& wrapper, const Join& join) {
  const std::string name =
      "assay-stacks/1/" + std::to_string(wrapper.pid) + "/" + std::to_string(wrapper.start_ticks);
  sockaddr_un address{.sun_family = AF_UNIX, .sun_path = {}};
  name.copy(&address.sun_path[1], sizeof address.sun_path - 1);
  base::Descriptor socket(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  if (join(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) {
    return {};
  }
  return socket;
}

std::optional<ucred> peer_of(const base::Descriptor& socket) {
  ucred peer{};
  socklen_t size = sizeof peer;
  if (getsockopt(socket.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0) return std::nullopt;
  return peer;
}

bool becomes_ready(const base::Descriptor& socket, short event) {
  pollfd waiting{socket.get(), event, 0};
  return poll(&waiting, 1, seconds_to_answer * 1000) > 0;
}

template <typename Test>
std::optional<base::ProcessInfo> nearest_ancestor(const base::ProcessInfo& of, const Test& fits) {
  auto ancestor = base::process_info(of.parent);
  while (ancestor && !fits(*ancestor)) ancestor = base::process_info(ancestor->parent);
  return ancestor;
}

bool send_whole(const base::Descriptor& socket, std::string_view rest) {
  while (!rest.empty() && becomes_ready(socket, POLLOUT)) {
    const ssize_t count = send(socket.get(), rest.data(), rest.size(), MSG_NOSIGNAL);
    if (count < 0 && errno != EAGAIN) break;
    if (count > 0) rest.remove_prefix(static_cast<std::size_t>(count));
  }
  return shutdown(socket.get(), SHUT_WR) == 0 && rest.empty();
}

std::string receive_whole(const base::Descriptor& socket) {
  std::string bytes;
  std::array<char, 65536> piece{};
  while (becomes_ready(socket, POLLIN)) {
    const ssize_t count = read(socket.get(), piece.data(), piece.size());
    if (count <= 0) break;
    bytes.append(piece.data(), static_cast<std::size_t>(count));
  }
  return bytes;
}

std::string question_for(const base::ProcessInfo& program) {
  return std::to_string(program.pid) + " " + std::to_string(program.start_ticks);
}

// Nothing if there is no wrapper; an empty answer if it gave none.
std::optional<std::string> ask_wrapper(const base::ProcessInfo& program, std::string_view suffix) {
  const auto found = nearest_ancestor(program, [](const base::ProcessInfo& process) {
    return process.name == "assay-rank" || process.name == "assay";
  });
  if (!found) return std::nullopt;
  if (found->state == 'T') return "";
  const base::ProcessInfo& wrapper = *found;
  base::Descriptor listener = meeting_socket(wrapper, ::bind);
  // Another sampler may be asking just now.
  for (int attempt = 0; !listener && attempt < 100; ++attempt) {
    usleep(10'000);
    listener = meeting_socket(wrapper, ::bind);
  }
  if (!listener || listen(listener.get(), 1) != 0) return "";
  base::send_signal(wrapper, base::nudge_signal);
  if (!becomes_ready(listener, POLLIN)) return "";
  const base::Descriptor socket(accept4(listener.get(), nullptr, nullptr, SOCK_CLOEXEC));
  if (const auto peer = peer_of(socket); !peer || peer->pid != wrapper.pid) return "";
  if (!send_whole(socket, question_for(program).append(suffix))) return "";
  return receive_whole(socket);
}

}  // namespace

std::optional<Capture> request_capture(const base::ProcessInfo& program) {
  return decode_capture(ask_wrapper(program, "").value_or(""));
}

bool announce_debugger(const base::ProcessInfo& program) {
  return ask_wrapper(program, notice_only).value_or(noted) == noted;
}

bool answer_request() try {
  const auto self = base::process_info(getpid());
  if (!self) return false;
  const base::Descriptor socket = meeting_socket(*self, ::connect);
  const auto peer = peer_of(socket);
  if (!peer || (peer->uid != getuid() && peer->uid != 0)) return false;
  std::string question = receive_whole(socket);
  const bool is_notice = question.ends_with(notice_only);
  if (is_notice) question.resize(question.size() - notice_only.size());
  const auto pid = base::to_number<pid_t>(question.substr(0, question.find(' ')));
  const auto program = pid ? base::process_info(*pid) : std::nullopt;
  const auto is_self = [&](const base::ProcessInfo& process) { return process.pid == self->pid; };
  if (!program || question_for(*program) != question || !nearest_ancestor(*program, is_self)) {
    return false;
  }
  send_whole(socket, is_notice ? noted : encode_capture(capture_stack(*program)));
  return true;
} catch (const std::exception&) {
  // The asker finds no answer and traces for itself; the rank must not end over it.
  return true;
}

}  // namespace assay::rank

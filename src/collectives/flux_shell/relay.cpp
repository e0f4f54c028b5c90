#include "collectives/flux_shell/relay.hpp"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <memory>
#include <stdexcept>
#include <system_error>
#include <thread>

namespace assay::flux_shell {
namespace {

constexpr const char* relay_method = "collectives";

// It polls: the handle's descriptor stays ready while requests for other plug-ins wait in it.
std::string await_text(Shell* shell, const std::string& topic, std::chrono::seconds wait) {
  const auto end = std::chrono::steady_clock::now() + wait;
  std::chrono::microseconds pause(100);
  while (true) {
    const std::unique_ptr<Message, decltype(&flux_msg_destroy)> message(
        flux_recv(flux_shell_get_flux(shell), {request_type, 0, topic.c_str()}, no_blocking),
        flux_msg_destroy);
    const char* text = nullptr;
    if (message && flux_msg_authorize(message.get(), getuid()) == 0 &&
        flux_request_unpack(message.get(), nullptr, "{s:s}", "text", &text) == 0) {
      return text;
    }
    if (std::chrono::steady_clock::now() > end) {
      throw std::runtime_error("no word from the job's first shell in " +
                               std::to_string(wait.count()) +
                               " s; load the plug-in on every node, or raise collectives.wait");
    }
    if (!message) std::this_thread::sleep_for(pause);
    pause = std::min(pause * 2, std::chrono::microseconds(5000));
  }
}

}  // namespace

std::string relay(Shell* shell, std::string text, std::chrono::seconds wait) {
  int rank = 0;
  int size = 0;
  const char* service = nullptr;
  if (flux_shell_info_unpack(shell, "{s:i s:i s:s}", "rank", &rank, "size", &size, "service",
                             &service) != 0) {
    throw std::runtime_error("Flux does not say which shell this is");
  }
  if (rank > 0) text = await_text(shell, std::string(service) + "." + relay_method, wait);
  for (int child = 2 * rank + 1; child <= 2 * rank + 2 && child < size; ++child) {
    Future* sent =
        flux_shell_rpc_pack(shell, relay_method, child, no_response, "{s:s}", "text", text.c_str());
    if (sent == nullptr) {
      throw std::system_error(errno, std::generic_category(), "cannot reach another shell");
    }
    flux_future_destroy(sent);
  }
  return text;
}

}  // namespace assay::flux_shell

// The job-shell plug-in behind `flux run -o collectives`. It runs inside Flux's shell, so it only
// passes messages: the policy, the credentials and libcurl stay in other processes.

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <chrono>
#include <cstdlib>
#include <filesystem>
#include <memory>
#include <stdexcept>
#include <string>
#include <system_error>
#include <thread>

#include "base/json.hpp"
#include "collectives/flux_shell/flux_api.hpp"
#include "collectives/flux_shell/holder_link.hpp"
#include "collectives/flux_shell/option.hpp"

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

// Gives every shell of the job shell 0's `text`, in requests down a binary tree, which Flux stores
// nowhere. It is pushed because no shell answers a request before its tasks have started. Every
// shell calls this in `shell.post-init`; one that hears nothing within `wait` throws.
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

constexpr const char* plugin_name = "collectives";

constexpr std::array libfabric_variables{
    "FI_CXI_COLL_JOB_ID",          "FI_CXI_COLL_JOB_STEP_ID",       "FI_CXI_COLL_MCAST_TOKEN",
    "FI_CXI_COLL_FABRIC_MGR_URL",  "FI_CXI_COLL_FABRIC_MGR_CACERT", "FI_CXI_HWCOLL_MIN_NODES",
    "FI_CXI_HWCOLL_ADDRS_PER_JOB",
};

using FluxText = std::unique_ptr<char, void (*)(void*)>;

struct State {
  Option option;
  Outcome outcome;  ///< on shell 0
  HolderLink holder;
} state;

void say(Level level, const char* text) {
  flux_shell_log(plugin_name, static_cast<int>(level), __FILE__, __LINE__, "%s", text);
}

Option option_of(Plugin* plugin) {
  char* given = nullptr;
  flux_shell_getopt(flux_plugin_get_shell(plugin), plugin_name, &given);
  return read_option(flux_plugin_get_conf(plugin), FluxText(given, std::free).get());
}

bool starts_instance(const nlohmann::json& command) {
  const auto program = std::filesystem::path(command.at(0).get<std::string>()).filename();
  const bool has_verb = command.size() > 1 && (command[1] == "broker" || command[1] == "start");
  return program == "flux-broker" || (program == "flux" && has_verb);
}

Question question_of(Shell* shell) {
  char* text = nullptr;
  if (flux_shell_get_info(shell, &text) != 0) throw std::runtime_error("Flux describes no job");
  const auto info = base::parse_json(FluxText(text, std::free).get());
  Question question{
      .job = std::to_string(info.at("jobid").get<std::uint64_t>()),
      .nodes = info.at("size"),
      .asked = state.option.mode != "auto",
      .nested = flux_attr_get(flux_shell_get_flux(shell), "jobid") != nullptr,
      .starts_instance = starts_instance(info.at("jobspec").at("tasks").at(0).at("command")),
      .site = state.option.site};
  for (const char* name : {"ASSAY_SITE", "ASSAY_SITE_PATH", "XDG_CONFIG_HOME", "HOME"}) {
    if (const char* value = flux_shell_getenv(shell, name)) question.variables[name] = value;
  }
  return question;
}

// The other shells wait for shell 0 in Flux's barrier, which follows.
void reserve_trees(Plugin* plugin) {
  Shell* shell = flux_plugin_get_shell(plugin);
  int rank = 0;
  flux_shell_info_unpack(shell, "{s:i}", "rank", &rank);
  if (rank > 0) return;
  state.option = option_of(plugin);
  if (state.option.mode == "off") return;
  const Outcome& outcome = state.outcome = state.holder.ask(question_of(shell));
  if (!outcome.variables.empty() || (state.option.mode == "auto" && !outcome.failed)) {
    say(Level::debug, outcome.why.c_str());
  } else if (state.option.mode == "strict") {
    throw std::runtime_error("collectives=strict, and there is no offload: " + outcome.why);
  } else {
    say(Level::warning, ("the job runs without offload: " + outcome.why).c_str());
  }
}

void set_variables(Plugin* plugin) {
  Shell* shell = flux_plugin_get_shell(plugin);
  const Option option = option_of(plugin);
  // A job that says what it wants must not run on a token that it inherited.
  if (option.mode != "auto") {
    for (const char* name : libfabric_variables) flux_shell_unsetenv(shell, name);
  }
  // These came with the submitter's environment. An instance that kept them would reserve under the
  // name of a job that may have ended, and nobody would release that.
  for (const char* name : {outer_job_variable, outer_site_variable}) {
    flux_shell_unsetenv(shell, name);
  }
  if (option.mode == "off") return;
  const auto variables =
      base::try_parse_json(relay(shell, line_of(state.outcome.variables), option.wait));
  for (const auto& [name, value] : variables.get<decltype(Outcome::variables)>()) {
    if (flux_shell_setenvf(shell, 1, name.c_str(), "%s", value.c_str()) != 0) {
      throw std::runtime_error("cannot set " + name);
    }
  }
}

void give_back(Plugin* /*plugin*/) {
  const std::string warning = state.holder.finish();
  if (!warning.empty()) say(Level::warning, warning.c_str());
}

/// No exception reaches Flux. A result of -1 fails the job.
template <void (*step)(Plugin*), int on_error>
int guarded(Plugin* plugin, const char* /*topic*/, void* /*arguments*/, void* /*data*/) noexcept {
  try {
    step(plugin);
    return 0;
  } catch (const std::exception& error) {
    say(Level::error, error.what());
    return on_error;
  }
}

}  // namespace

int flux_plugin_init(Plugin* plugin) {
  const auto add = [&](const char* topic, Handler handler) {
    return flux_plugin_add_handler(plugin, topic, handler, nullptr) == 0;
  };
  const bool ready = flux_plugin_set_name(plugin, plugin_name) == 0 &&
                     add("shell.init", guarded<reserve_trees, -1>) &&
                     add("shell.post-init", guarded<set_variables, -1>) &&
                     add("shell.exit", guarded<give_back, 0>);
  return ready ? 0 : -1;
}

}  // namespace assay::flux_shell

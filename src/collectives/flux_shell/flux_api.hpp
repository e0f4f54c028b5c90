#pragma once

#include <cstdint>

// The part of Flux's C interface that the plug-in calls, declared here so that it builds where Flux
// is not installed. The job shell, 0.59 or later, supplies the definitions.
namespace assay::flux_shell {

struct Plugin;
struct Shell;
struct Broker;
struct Message;
struct Future;

struct Match {
  int types;
  std::uint32_t tag;
  const char* topic;
};

using Handler = int (*)(Plugin*, const char* topic, void* arguments, void* data);

inline constexpr int request_type = 1;
inline constexpr int no_response = 1;
inline constexpr int no_blocking = 4;

enum class Level : std::uint8_t { error = 3, warning = 4, debug = 6 };

#pragma GCC visibility push(default)
extern "C" {
int flux_plugin_init(Plugin* plugin);

int flux_plugin_set_name(Plugin*, const char* name);
int flux_plugin_add_handler(Plugin*, const char* topic, Handler, void* data);
const char* flux_plugin_get_conf(Plugin*);
Shell* flux_plugin_get_shell(Plugin*);

Broker* flux_shell_get_flux(Shell*);
int flux_shell_getopt(Shell*, const char* name, char** json);
int flux_shell_info_unpack(Shell*, const char* format, ...);
int flux_shell_get_info(Shell*, char** json);
const char* flux_shell_getenv(Shell*, const char* name);
int flux_shell_setenvf(Shell*, int overwrite, const char* name, const char* format, ...);
int flux_shell_unsetenv(Shell*, const char* name);
Future* flux_shell_rpc_pack(Shell*, const char* method, int rank, int flags, const char* format,
                            ...);
void flux_shell_log(const char* component, int level, const char* file, int line,
                    const char* format, ...);

const char* flux_attr_get(Broker*, const char* name);
Message* flux_recv(Broker*, Match, int flags);
int flux_request_unpack(const Message*, const char** topic, const char* format, ...);
int flux_msg_authorize(const Message*, std::uint32_t user);
void flux_msg_destroy(Message*);
void flux_future_destroy(Future*);
}
#pragma GCC visibility pop

}  // namespace assay::flux_shell

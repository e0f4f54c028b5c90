#include "launch/guard.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <fmt/format.h>

#include "base/hash.hpp"
#include "base/process_list.hpp"
#include "base/secret_finder.hpp"
#include "base/signals.hpp"
#include "base/spawn.hpp"

namespace assay::launch {

namespace {

int living_lifeline = -1;

}  // namespace

Guard::Guard() : mark_(base::random_name()) {
  base::watch_signals();
  base::Pipe lifeline = base::make_pipe();
  const base::Command command{.argv = {base::helper_program("assay-rank"), "--guard", mark_},
                              .variables = {{base::mark_variable, std::nullopt}}};
  const auto child = base::spawn(command, {lifeline.read.get(), -1, -1}, base::Group::own_session);
  waitpid(child.pid, nullptr, 0);
  lifeline_ = std::move(lifeline.write);
  living_lifeline = lifeline_.get();
  setenv(base::mark_variable, base::side_mark(mark_).c_str(), 1);
}

Guard::~Guard() {
  living_lifeline = -1;
  std::ignore = write(lifeline_.get(), "", 1);
}

void mask_if_killed(const std::filesystem::path& live) {
  const auto secrets = base::known_secret_values();
  if (secrets.empty() || living_lifeline < 0) return;
  std::string fields = live.string() + '\0';
  for (const std::string& secret : secrets) fields += secret + '\0';
  std::ignore = write(living_lifeline, fields.data(), fields.size());
}

void end_leftovers(const std::string& mark) {
  const auto left =
      base::end_processes([&] { return base::marked_processes(mark); }, base::Seconds(2));
  if (left.empty()) return;
  throw base::Error(base::Exit::failed,
                    fmt::format("process {} ({}) of the interrupted run survives SIGKILL",
                                left[0].pid, left[0].name),
                    "it is stuck in the kernel: wait for it to end, or tell the administrator");
}

}  // namespace assay::launch

#include "cluster/salloc.hpp"

#include <sys/mman.h>
#include <sys/wait.h>

#include <csignal>

#include "base/signals.hpp"
#include "base/spawn.hpp"
#include "base/text.hpp"
#include "cluster/query.hpp"
#include "cluster/slurm_output.hpp"

namespace assay::cluster {

Salloc::Salloc(const base::Command& command) : errors_(memfd_create("salloc", MFD_CLOEXEC)) {
  base::watch_signals();
  pid_ = base::spawn(command, {-1, -1, errors_.get()}, base::Group::own_session).pid;
}

Salloc::~Salloc() {
  if (has_exited()) return;
  kill(pid_, SIGTERM);
  if (await_cleanup(base::Seconds(20), [&] { return has_exited(); })) return;
  kill(pid_, SIGKILL);
  waitpid(pid_, nullptr, 0);
}

bool Salloc::has_exited() {
  exited_ = exited_ || waitpid(pid_, nullptr, WNOHANG) != 0;
  return exited_;
}

std::string Salloc::job() {
  for (;; base::pause_for(base::Seconds(0.02))) {
    const bool exited = has_exited();
    const std::string errors =
        base::read_if_present("/proc/self/fd/" + std::to_string(errors_.get()));
    if (auto id = job_in_salloc(errors)) return *id;
    if (!exited) continue;
    throw base::Error(base::Exit::failed,
                      "Slurm refused the job: " + std::string(base::trim(errors)),
                      "check --partition, --account, --qos, --time and the number of nodes");
  }
}

}  // namespace assay::cluster

#include "workflow/steps/seal.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <utility>

#include "base/console.hpp"
#include "base/hash.hpp"
#include "base/supervise.hpp"
#include "workflow/job/job.hpp"
#include "workflow/steps/checks.hpp"
#include "workflow/steps/observer.hpp"

namespace assay::workflow::steps {
namespace {

constexpr int no_trace_to_validate = 125;
constexpr std::size_t largest_validation_log = std::size_t{64} << 20;

void freeze(const Run& run, const std::filesystem::path& source, const char* name) {
  if (run.has(name)) return;
  const auto file = store::open_owned(source, run.user.uid, run.user.uid);
  if (!file) return;
  const struct stat before = examine_within_limit(*file, source);
  if (before.st_size == 0) return;
  store::Draft copy(run.folder / name);
  for (std::uint64_t offset = 0; std::cmp_less(offset, before.st_size);) {
    const std::string piece = store::read_piece(*file, offset, 1 << 20, source);
    if (piece.empty()) break;
    copy.write(piece);
    offset += piece.size();
  }
  const struct stat after = examine_within_limit(*file, source);
  if (after.st_size != before.st_size || after.st_mtim.tv_sec != before.st_mtim.tv_sec ||
      after.st_mtim.tv_nsec != before.st_mtim.tv_nsec) {
    throw refusal(source.string() + " changed while it was being copied",
                  "end whatever still writes it, then run the same command again");
  }
  copy.publish();
}

int run_validator(const Run& run) {
  const std::vector<std::string> argv{run.folder / store::validator_name, run.pipeline_folder,
                                      run.folder / frozen_trace_name};
  base::Command command = geteuid() == 0 ? as_user(run.user, argv) : base::Command{argv};
  command.folder = "/";
  base::echo(command);
  store::set_aside(run.folder / "validation.log");
  base::File log(run.folder / "validation.log", O_WRONLY | O_CREAT | O_EXCL);
  std::size_t room = largest_validation_log;
  // Through a pipe, and in a session of its own: it gets neither our file nor our terminal.
  const base::Ending ending =
      base::supervise(command, {.timeout = run.campaign.timing.validator_limit,
                                .group = base::Group::own_session,
                                .on_output = [&](base::Stream, std::string_view bytes) {
                                  bytes = bytes.substr(0, room);
                                  room -= bytes.size();
                                  log.write(bytes);
                                }});
  base::throw_if_stopped();
  if (room == 0) log.write("\nassay: this log is cut off at its limit of 64 MiB\n");
  if (!ending.timed_out) return ending.status();
  log.write("\nassay: the validator was ended at the campaign's validator-limit of " +
            base::describe_duration(run.campaign.timing.validator_limit) + "\n");
  return static_cast<int>(base::Exit::timed_out);
}

}  // namespace

void require_unchanged_spec(const Run& run) {
  const store::Marker opened = run.observed(store::opened_name);
  for (const auto& [name, key] : {std::pair{store::script_name, "script_sha256"},
                                  {store::campaign_name, "campaign_sha256"}}) {
    if (run.has(name) && base::sha256_of_file(run.folder / name) == opened.text(key)) continue;
    throw refusal((run.folder / name).string() + " has changed since the run was opened",
                  "restore it, or " + abort_command(run));
  }
}

struct stat examine_within_limit(const base::Descriptor& file, const std::filesystem::path& name) {
  struct stat status{};
  if (::fstat(file.get(), &status) != 0) throw base::system_error("cannot read " + name.string());
  if (status.st_size > std::int64_t{4} << 30) {
    throw refusal(name.string() + " is over the limit of 4 GiB",
                  "check that it is what its name says, or abort the run");
  }
  return status;
}

void freeze_evidence(const Run& run) {
  freeze(run, run.pipeline_folder / live_trace_name, frozen_trace_name);
  freeze(run, run.folder / store::live_energy_name, energy_name);
}

void validate(const Run& run) {
  if (run.campaign.validator.empty() || run.has(store::validation_name)) return;
  const int status = run.has(frozen_trace_name) ? run_validator(run) : no_trace_to_validate;
  run.mark(store::validation_name, {{"status", static_cast<double>(status)}});
}

}  // namespace assay::workflow::steps

#include "cli/doctor/doctor.hpp"

#include "base/folder_lock.hpp"
#include "base/signals.hpp"
#include "base/temp_folder.hpp"
#include "cli/doctor/trial.hpp"
#include "cluster/query.hpp"
#include "cluster/site.hpp"
#include "experiment/spec/options.hpp"
#include "launch/guard.hpp"

namespace assay::doctor {
namespace {

namespace fs = std::filesystem;
using base::Arity;

base::OptionGroup own_options() {
  return {
      "The checks",
      {{"out", Arity::one, "DIR", "Where results will go (default: the current folder)"},
       {"mpicc", Arity::one, "PROGRAM", "The MPI compiler (default: the mpicc of the MPI in use)"},
       {"queue-wait", Arity::one, "DURATION", "How long to wait for nodes", "60s"}}};
}

// In the nearest part of `wanted` that exists.
std::unique_ptr<base::TempFolder> make_scratch(const fs::path& wanted) {
  fs::path place = fs::absolute(wanted);
  for (std::error_code ignored; !fs::exists(place, ignored);) place = place.parent_path();
  if (auto folder = base::TempFolder::make(fs::canonical(place) / ".assay-doctor-")) return folder;
  throw base::Error(base::Exit::failed,
                    base::system_error("cannot write in " + place.string()).what(),
                    "name a folder that you can write in with --out");
}

std::string try_locking(const fs::path& folder) {
  const base::FolderLock lock(folder);
  try {
    const base::FolderLock second(folder);
  } catch (const base::Error& refusal) {
    if (base::is_stop(refusal)) throw;
    return "a second Assay is kept out of a folder in use";
  }
  throw base::Error(base::Exit::failed, "two experiments could share one folder here",
                    "put --out on another file system");
}

std::string try_node_helper() {
  const fs::path helper = base::helper_program("assay-node");
  const base::Captured reply = base::capture({{helper, "--plan=1,1"}});
  if (reply.ending.succeeded())
    return "assay-rank and assay-node run, from " + helper.parent_path().string();
  throw base::Error(base::Exit::failed, helper.string() + " fails: " + cluster::last_words(reply),
                    "install the libraries that it needs, or build Assay on this system");
}

class Examination {
 public:
  explicit Examination(const base::Layer& flags) : flags_(flags) {}

  Checks run() {
    check_profile();
    checks_.run("helpers", {}, [&] {
      guard_.emplace();
      return try_node_helper();
    });
    checks_.run("folder", {}, [&] {
      const std::string out = settings_.text("out");
      scratch_ =
          make_scratch(spec_ && spec_->out ? *spec_->out : fs::path(out.empty() ? "." : out));
      base::replace_file(scratch_->path() / "written", "by assay doctor\n");
      return scratch_->path().parent_path().string() + " can be written";
    });
    checks_.run("locking", {"folder"}, [&] { return try_locking(scratch_->path()); });
    if (spec_ && spec_->where.kind != cluster::Kind::local) {
      check_cluster();
    } else {
      mention_idle_scheduler();
    }
    checks_.run("launcher", {"profile", "helpers", "folder", "assay-rank", "shared-folder"}, [&] {
      return trial_.emplace(*spec_, nodes_ ? &*nodes_ : nullptr, scratch_->path(), guard_->mark())
          .start_ranks();
    });
    checks_.run("mpi-world", {"launcher"},
                [&] { return trial_->form_world(settings_.text("mpicc")); });
    return checks_;
  }

 private:
  // A mistake in a flag is wrong usage, and one in the profile a finding.
  void check_profile() {
    std::optional<base::Error> wrong_usage;
    checks_.run("profile", {}, [&]() -> std::string {
      const cluster::Site site = cluster::find_site(settings_, cluster::site_options());
      try {
        experiment::Given given{flags_, {"uname", "uname"}};
        std::erase_if(given.flags, [](const auto& flag) {
          return base::find_option(cluster::compare_options(), flag.first) == nullptr;
        });
        given.offline = true;
        spec_ = experiment::resolve_spec(given, experiment::Purpose::compare);
      } catch (const base::Error& error) {
        if (site.name.empty() || !std::string_view(error.what()).starts_with(site.file.native()))
          wrong_usage = error;
        throw;
      }
      return site.name.empty() ? "none is in use" : site.file.string();
    });
    if (wrong_usage) throw base::Error(*wrong_usage);
  }

  void mention_idle_scheduler() {
    const bool slurm = base::find_program("srun").has_value();
    if (flags_.contains("cluster") || (!slurm && !base::find_program("flux"))) return;
    checks_.run("scheduler", {"profile"}, [&]() -> std::string {
      throw CannotRun("only this machine is tried unasked",
                      std::string("add --cluster ") + (slurm ? "slurm" : "flux"));
    });
  }

  cluster::Where brief_visit() const {
    cluster::Where where = spec_->where;
    where.spare = 0;
    if (!flags_.contains("time")) where.time = std::min(where.time, base::Seconds(300));
    if (!flags_.contains("retry-for")) where.retry_for = base::Seconds(5);
    return where;
  }

  void check_cluster() {
    checks_.run("scheduler", {"helpers"},
                [&] { return nodes_.emplace(brief_visit(), guard_->mark()).ask_scheduler(); });
    checks_.run("allocation", {"scheduler", "folder"}, [&] {
      if (!spec_->where.job && !flags_.contains("cluster")) {
        throw CannotRun("it would spend node-hours",
                        "add --cluster " + cluster::cluster_name(spec_->where) + ", or --job");
      }
      const int count = spec_->scales.at(0).nodes;
      return nodes_->acquire(flags_.contains("nodes") || flags_.contains("ranks")
                                 ? std::optional(count)
                                 : std::nullopt,
                             patience_);
    });
    const bool health = spec_->health.mode != launch::HealthMode::off;
    checks_.run("nodes", {"allocation"}, [&] {
      return nodes_->probe({.topology = true,
                            .health = health,
                            .limits = spec_->health.limits,
                            .paths = {scratch_->path(), base::helper_program("assay-rank")}});
    });
    checks_.run("assay-rank", {"nodes"}, [&] {
      const fs::path helper = base::helper_program("assay-rank");
      return nodes_->require_path(helper, helper,
                                  "install Assay on a file system that the nodes share");
    });
    checks_.run("shared-folder", {"nodes"}, [&] {
      return nodes_->require_path(scratch_->path(), scratch_->path().parent_path(),
                                  "put --out on a file system that the nodes share");
    });
    checks_.run("clean", {"nodes"}, [&] {
      if (!health) throw CannotRun("--health is off", "add --health strict");
      return nodes_->require_clean();
    });
  }

  base::Layer flags_;
  base::Settings settings_{
      {flags_, base::variable_layer(options()), base::default_layer({own_options()})}};
  base::Seconds patience_ = settings_.at("queue-wait").duration();
  Checks checks_;
  std::optional<experiment::Spec> spec_;
  std::optional<launch::Guard> guard_;
  std::unique_ptr<base::TempFolder> scratch_;
  std::optional<Nodes> nodes_;
  std::optional<Trial> trial_;
};

}  // namespace

std::vector<base::OptionGroup> options() {
  base::OptionGroup ranks{"Ranks"};
  for (const char* name :
       {"nodes", "ranks-per-node", "cpus-per-rank", "bind", "launcher", "mpi", "launcher-arg",
        "setup", "env", "timeout", "health", "load-max", "ranks"}) {
    ranks.options.push_back(*base::find_option(cluster::compare_options(), name));
  }
  std::vector<base::OptionGroup> groups{own_options(), ranks};
  for (base::OptionGroup group : cluster::where_options()) {
    for (base::Option& option : group.options) {
      if (option.name == "time") option.fallback = "5m";
      if (option.name == "retry-for") option.fallback = "5s";
    }
    groups.push_back(group);
  }
  return groups;
}

Checks examine(const base::Layer& flags) { return Examination(flags).run(); }

}  // namespace assay::doctor

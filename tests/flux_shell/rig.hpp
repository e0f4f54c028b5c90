#pragma once

#include <algorithm>

#include "support/fabric.hpp"
#include "support/flux.hpp"

namespace assay::test {

inline const std::string plugin_folder = ASSAY_BUILD_DIR "/lib/assay/flux";

/// A real Flux instance that loads the plug-in, with the stand-in in its network. The instance is
/// shared by a suite; the stand-in is each test's own.
class FluxPlugin : public AssayTest {
 public:
  static void TearDownTestSuite() { instance.reset(); }

  void SetUp() override {
    if (!base::find_program("flux")) GTEST_SKIP() << "flux is not on the PATH";
    if (!instance) instance.emplace(FluxInstance::Options{.distinct_hosts = false});
    variables = {{"FLUX_URI", instance->uri()},
                 {"FLUX_URI_RESOLVE_LOCAL", "t"},
                 {"FLUX_F58_FORCE_ASCII", "1"},
                 {"FLUX_SHELL_RC_PATH", plugin_folder},
                 {"ASSAY_SITE", dir / "site.toml"}};
    start_manager("key", 64);
  }

  void start_manager(const std::string& authentication, int pool) {
    manager.emplace(FabricManager::Options{
        authentication, pool, [this](const Words& argv) { return flux_command(inside + argv); }});
    set_policy("");
  }
  void set_policy(const std::string& more, int min_nodes = 2, int trees = 8) const {
    dir.write("site.toml",
              manager->profile("fabric-min-nodes = " + std::to_string(min_nodes) +
                               "\nfabric-trees = " + std::to_string(trees) + "\n" + more));
  }

  base::Command flux_command(const Words& words) const {
    return {Words{"flux"} + words, variables, {}, dir.path()};
  }
  Reply flux(const Words& words) const { return reply_of(flux_command(words)); }
  Reply run(const Words& words) const { return flux(Words{"run", "-o", "collectives"} + words); }
  Reply sweep() const { return flux(inside + Words{assay_program, "fabric", "sweep"}); }

  /// Starts a job on four nodes whose tasks use their tokens and then wait. Returns its id.
  std::string start_job(const Words& options = {}) const {
    dir.write("started", "");
    const Reply submitted =
        flux(Words{"submit", "-N4", "-o", "collectives"} + options +
             Words{"sh", "-c",
                   fabric_task + " && echo $PPID >shell$FLUX_TASK_RANK; echo >>started; " +
                       "exec sleep 300"});
    EXPECT_TRUE(submitted.status == 0 && eventually([&] { return lines_in("started") == 4; }))
        << submitted.err;
    return std::string(base::trim(submitted.out));
  }
  void await_end(const std::string& job) const { flux({"job", "wait-event", job, "clean"}); }

  /// The holder of the job that `start_job` began: it alone works in this test's folder.
  pid_t holder() const {
    for (const auto& entry : std::filesystem::directory_iterator("/proc")) {
      std::error_code gone;
      if (std::filesystem::read_symlink(entry.path() / "cwd", gone) == dir.path() &&
          std::filesystem::read_symlink(entry.path() / "exe", gone).filename() ==
              "assay-flux-keeper") {
        return std::stoi(entry.path().filename());
      }
    }
    throw std::runtime_error("the job has no holder");
  }
  pid_t first_shell() const { return std::stoi(dir.read("shell0")); }

  void expect_all_given_back(int jobs) const {
    EXPECT_EQ(manager->count("created"), jobs) << manager->log();
    EXPECT_TRUE(manager->is_whole()) << manager->log();
  }

  static inline const Words inside{"exec", "-n", "-r0"};
  static inline std::optional<FluxInstance> instance;
  std::optional<FabricManager> manager;
};

using SlowFluxPlugin = FluxPlugin;

}  // namespace assay::test

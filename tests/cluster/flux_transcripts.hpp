#pragma once

#include <cstdlib>
#include <regex>

#include "cluster/where.hpp"
#include "support/flux.hpp"

namespace assay::test {

/// Each test runs against real Flux where that is on the PATH, and everywhere against a transcript
/// of such a run. ASSAY_RECORD_FLUX=1 writes the transcripts anew.
class FluxAdapter : public testing::TestWithParam<bool> {
 public:
  TempDir dir;
  cluster::Where where{.kind = cluster::Kind::flux, .retry_for = base::Seconds(2)};
  std::unique_ptr<cluster::Scheduler> scheduler;

  void SetUp() override {
    if (GetParam() && !base::find_program("flux")) GTEST_SKIP() << "flux is not on the PATH";
  }

  void start(const FluxInstance::Options& options = {}) {
    if (GetParam()) {
      instance_.emplace(options);
      set("REAL_FLUX", base::find_program("flux").value_or(""));
      set("REAL_URI", instance_->uri());
    } else {
      std::filesystem::copy_file(recording(), dir / "transcript");
    }
    std::filesystem::create_symlink(ASSAY_SOURCE_DIR "/tests/programs/flux-stand-in", dir / "flux");
    set("PATH", dir.path().string() + ":" + base::variable("PATH").value_or(""));
    set("TRANSCRIPT", dir / "transcript");
    set("FLUX_URI", "");
    std::filesystem::current_path(dir.path());
    scheduler = cluster::make_flux(where);
  }

  void TearDown() override {
    std::filesystem::current_path(folder_before_);
    for (const auto& [name, value] : before_) {
      value ? setenv(name.c_str(), value->c_str(), 1) : unsetenv(name.c_str());
    }
    EXPECT_EQ(dir.read("transcript.wrong"), "");
    if (!GetParam()) {
      EXPECT_EQ(dir.read("transcript"), "") << "recorded, but never asked";
    } else if (instance_ && !HasFailure() && base::variable("ASSAY_RECORD_FLUX")) {
      const std::regex folders(R"(/[^" ]*assay-test-\w+)");
      std::ofstream(recording()) << std::regex_replace(dir.read("transcript"), folders, "/tmp/t");
    }
  }

  void set(const std::string& name, const std::string& value) {
    before_.try_emplace(name, base::variable(name));
    setenv(name.c_str(), value.c_str(), 1);
  }

  static std::string flux(const Words& words) {
    const Reply reply = reply_of({Words{"flux"} + words});
    if (reply.status != 0) throw std::runtime_error(base::quote_all(words) + ": " + reply.err);
    return std::string(base::trim(reply.out));
  }

  cluster::JobStatus await(const std::string& job, cluster::JobState state) const {
    cluster::JobStatus status;
    EXPECT_TRUE(eventually([&] {
      status = scheduler->status(job);
      return status.state == state || status.state == cluster::JobState::ended;
    }));
    EXPECT_EQ(status.state, state) << status.reason;
    return status;
  }

  std::string allocate(cluster::JobRequest request) const {
    request.name = "assay-test";
    if (request.time == base::Seconds(0)) request.time = base::Seconds(300);
    const std::string job = scheduler->submit(request);
    await(job, cluster::JobState::running);
    return job;
  }

  static cluster::Step step_on(const std::string& job, const Words& hosts, int each = 1) {
    return {job, "mark-1", hosts, static_cast<int>(hosts.size()), each};
  }
  Reply launch(const cluster::Step& step, const std::string& script) const {
    return reply_of(scheduler->launch_command(step, {{"sh", "-c", script}}));
  }

  static Words lines_of(const Reply& reply) {
    const auto lines = base::split(base::trim(reply.out), '\n');
    return {lines.begin(), lines.end()};
  }

 private:
  static std::filesystem::path recording() {
    const std::string name = testing::UnitTest::GetInstance()->current_test_info()->name();
    return ASSAY_SOURCE_DIR "/tests/data/flux/" + name.substr(0, name.find('/')) + ".txt";
  }

  std::optional<FluxInstance> instance_;
  base::Variables before_;
  std::filesystem::path folder_before_ = std::filesystem::current_path();
};

}  // namespace assay::test

#pragma once

#include <filesystem>
#include <string>

#include "base/command.hpp"
#include "support/assay.hpp"

namespace assay::test {

inline const std::string install_scripts = ASSAY_SOURCE_DIR "/tests/install/";

class InstallTest : public AssayTest {
 public:
  void SetUp() override { permissions(dir.path(), std::filesystem::perms::all); }

  bool has(const std::string& program) const { return shell("command -v " + program).status == 0; }

  Reply run(const Words& argv) const {
    const base::Captured done =
        base::capture({argv, variables, {}, dir.path()}, {.timeout = base::Seconds(3500)});
    return {done.ending.status(), done.out, done.err};
  }

  /// A script of bash that a user without root runs, with no checkout in sight.
  static Words as_user(const std::string& script, const Words& arguments = {}) {
    return Words{install_scripts + "as-user",
                 "outside",
                 ASSAY_SOURCE_DIR,
                 "bash",
                 "-ec",
                 script,
                 "-"} +
           arguments;
  }

  /// Installs this build as a user, and moves it to `prefix`.
  void install_at(const std::filesystem::path& prefix) const {
    const Reply reply = run({install_scripts + "as-user", "installing", ASSAY_BUILD_DIR,
                             ASSAY_CMAKE, "--install", ASSAY_BUILD_DIR, "--prefix", dir / "first"});
    ASSERT_EQ(reply.status, 0) << reply.err;
    rename(dir / "first", prefix);
  }
};

}  // namespace assay::test

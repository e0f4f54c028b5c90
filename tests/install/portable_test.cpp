#include <filesystem>
#include <string>

#include "install/installed.hpp"

namespace assay::test {
namespace {

using testing::HasSubstr;

// A program and a library of its own, which no real glibc's version reaches into.
class Portable : public InstallTest {
 public:
  void build(const std::string& version, const std::string& path) const {
    dir.write("library.c", "int answer(void) { return 42; }\n");
    dir.write("program.c", "int answer(void); int ask(void) { return answer(); }\n");
    dir.write("versions", "GLIBC_" + version + " { global: answer; };\n");
    const Reply reply = run({"sh", "-ec", R"(mkdir -p "a tree/bin" "a tree/lib"
        "$0" -shared -nostdlib -fPIC library.c -Wl,--version-script=versions -o "a tree/lib/libown.so"
        "$0" -shared -nostdlib -fPIC program.c -L"a tree/lib" -lown -Wl,-rpath,"$1" -o "a tree/bin/program")",
                             "cc", path});
    ASSERT_EQ(reply.status, 0) << reply.err;
  }

  Reply check() const {
    return run({ASSAY_SOURCE_DIR "/packaging/check-portable", "a tree", "2.28", "/home/builder"});
  }

  void expect_refused(const std::string& reason) const {
    const Reply reply = check();
    EXPECT_EQ(reply.status, 1);
    EXPECT_THAT(reply.err, HasSubstr(reason));
  }

  void SetUp() override {
    if (!has("cc") || !has("readelf")) GTEST_SKIP() << "cc or readelf is not on the PATH";
  }
};

TEST_F(Portable, VersionsUpToTheLimitPassAndLaterOnesFail) {
  for (const char* version : {"2.28", "2.3", "2.2.5"}) {
    build(version, "$ORIGIN/../lib");
    EXPECT_EQ(check().status, 0) << check().err;
  }
  for (const std::string version : {"2.29", "2.100", "ABI_DT_RELR", "PRIVATE"}) {
    build(version, "$ORIGIN/../lib");
    expect_refused("bin/program: needs GLIBC_" + version);
  }
}

TEST_F(Portable, ALibraryMustBeInTheTreeAndOnThePath) {
  build("2.28", "$ORIGIN");
  expect_refused("bin/program: needs libown.so");
  build("2.28", "$ORIGIN/../lib:$ORIGIN/../..");
  rename(dir / "a tree/lib/libown.so", dir / "libown.so");
  expect_refused("bin/program: needs libown.so");
}

TEST_F(Portable, NothingMayPointOutsideTheTree) {
  build("2.28", "$ORIGIN/../lib:/opt/lib");
  expect_refused("looks for libraries in '/opt/lib'");
  build("2.28", "$ORIGIN/../lib:");
  expect_refused("looks for libraries in ''");
  build("2.28", "$ORIGIN/../lib");
  create_symlink(dir / "a tree/bin/program", dir / "a tree/link");
  expect_refused("link: is a link");
  dir.write("a tree/notes", std::string("\0/home/builder/ssl\0", 19));
  expect_refused("notes: names /home/builder");
}

TEST_F(Portable, ATreeWithoutProgramsProvesNothing) {
  dir.write("a tree/notes", "text");
  expect_refused("holds no program");
}

}  // namespace
}  // namespace assay::test

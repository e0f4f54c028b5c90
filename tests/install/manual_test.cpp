#include <filesystem>
#include <string>
#include <utility>
#include <vector>

#include "install/installed.hpp"

namespace assay::test {
namespace {

using testing::HasSubstr;
using testing::IsEmpty;

const std::string built_share = ASSAY_BUILD_DIR "/share";

struct Helped {
  Words command;
  Words flags;
  Words members;
};

class Manual : public InstallTest {
 public:
  /// What `--help` says of a command and of all below it.
  std::vector<Helped> from_help(const Words& command = {}) const {
    const std::string help = assay(command + Words{"--help"}).out;
    const bool is_group = help.find(" COMMAND [flags] ...") != std::string::npos;
    std::vector<Helped> all{{command}};
    for (const std::string_view line : base::split(help, '\n')) {
      const auto words = base::words(line);
      if (!line.starts_with("  ") || words.empty()) continue;
      if (is_group) {
        all[0].members.emplace_back(words[0]);
        for (const Helped& below : from_help(command + Words{std::string(words[0])}))
          all.push_back(below);
      } else if (line.find_first_not_of(' ') < 16 && words[0].starts_with("--")) {
        all[0].flags.emplace_back(words[0]);
      }
    }
    return all;
  }

  void expect_completions(const std::string& kind, const std::string& setup) const {
    dir.write("results/journal.jsonl", "");
    dir.write("rest of.toml", "");
    dir.script("tools/unusual-program", "");
    const std::vector<std::pair<std::string, std::string>> cases{
        {"comp", "compare"},
        {"workflow reset-f", "workflow reset-fairshare"},
        {"workflow report --endp", "workflow report --endpoint"},
        {"compare --allow-o", "compare --allow-oversubscribe"},
        {"compare --health st", "compare --health strict"},
        {"compare --env A=b --health=w", "compare --env A=b --health=warn"},
        {"report --format mark", "report --format markdown"},
        {"compare --cluster au", "compare --cluster auto"},
        {"ps --format ts", "ps --format tsv"},
        {"compare --out res", "compare --out results"},
        {"compare -f rest", "compare -f rest of.toml"},
        {"compare --seed rest", "compare --seed rest"},
        {"fabric --site generic sw", "fabric --site generic sweep"},
        {"deps mig", "deps migrate"},
        {"run --ranks 2 -- unusual-p", "run --ranks 2 -- unusual-program"},
        {"run -- true --allow-o", "run -- true --allow-o"},
        {"run true --allow-o", "run true --allow-o"}};
    Words argv{"zsh", "-f", install_scripts + "press-tab.zsh", kind,
               "PATH=$PWD/tools:$PATH; " + setup};
    for (const auto& one : cases) argv.push_back("assay " + one.first);
    const std::string out = reply_of({argv, {{"TERM", "vt100"}}, {}, dir.path()}).out;
    const auto lines = base::split(out, '\n');
    ASSERT_EQ(lines.size(), cases.size() + 1) << out;
    for (std::size_t at = 0; at < cases.size(); ++at) {
      // The shells differ in what they leave after a word.
      EXPECT_EQ(lines[at].substr(0, lines[at].find_last_not_of("=/") + 1), cases[at].second);
    }
  }
};

TEST_F(Manual, EveryCommandHasACleanManPageWithAllItsFlags) {
  if (!has("mandoc") || !has("man")) GTEST_SKIP() << "man or mandoc is not on the PATH";
  const std::vector<Helped> all = from_help();
  ASSERT_GT(all.size(), 30U);
  ASSERT_GT(all[1].flags.size(), 30U);
  for (const auto& [command, flags, members] : all) {
    const std::string name = base::join(Words{"assay"} + command, "-");
    const std::string page = built_share + "/man/man1/" + name + ".1";
    const std::string text = run({"mandoc", "-Tascii", "-Owidth=300", page}).out;
    std::string plain;
    for (const char one : text) {
      if (one == '\b') {
        plain.pop_back();
      } else {
        plain += one;
      }
    }
    EXPECT_THAT(plain, HasSubstr(name + " - "));
    for (const std::string& flag : flags)
      EXPECT_THAT(plain, testing::ContainsRegex("\n {7}(-., )?" + flag + "[ \n]")) << name;
    for (const std::string& member : members)
      EXPECT_THAT(plain, HasSubstr(name + "-" + member + "(1)"));
  }
  const Reply lint = shell("mandoc -Tlint -Wwarning " + base::quote(built_share) + "/man/man1/*");
  EXPECT_EQ(lint.status, 0) << lint.out;
  const Reply shown = run({"env", "LC_ALL=C.UTF-8", "MANWIDTH=120", "man", "--warnings", "-M",
                           built_share + "/man", "assay-compare"});
  EXPECT_THAT(shown.err, IsEmpty());
  EXPECT_THAT(shown.out, HasSubstr(R"(--metric 'loop=Loop time of (\S+)')"));
}

TEST_F(Manual, BothShellsKnowEveryCommandAndFlag) {
  const std::string zsh = base::read_file(built_share + "/zsh/site-functions/_assay");
  for (const auto& [command, flags, members] : from_help()) {
    const std::string offered =
        run(Words{
                "bash", "-c",
                R"(. "$0"; COMP_WORDS=(assay "$@") COMP_CWORD=$#; _assay; echo " ${COMPREPLY[*]} ")",
                built_share + "/bash-completion/completions/assay"} +
            command + Words{members.empty() ? "--" : ""})
            .out;
    const auto start = zsh.find("\n_" + base::join(Words{"assay"} + command, "-") + "() {");
    ASSERT_NE(start, std::string::npos) << base::join(command, " ");
    const std::string function = zsh.substr(start, zsh.find("\n}\n", start) - start);
    for (const std::string& word : flags + members) {
      EXPECT_THAT(offered, HasSubstr(" " + word + " "));
      EXPECT_THAT(function, testing::ContainsRegex("['*]" + word + "[=:[]"));
    }
  }
}

TEST_F(Manual, TabCompletesInBash) {
  if (!has("zsh")) GTEST_SKIP() << "zsh, which gives bash its terminal, is not on the PATH";
  expect_completions("bash",
                     ". " + base::quote(built_share + "/bash-completion/completions/assay"));
}

TEST_F(Manual, TabCompletesInZsh) {
  if (!has("zsh")) GTEST_SKIP() << "zsh is not on the PATH";
  expect_completions("zsh", "fpath+=(" + base::quote(built_share + "/zsh/site-functions") +
                                "); autoload -U compinit; compinit -u -D; unsetopt auto_list");
}

TEST_F(Manual, TheModuleFindsAMovedTreeThroughALinkAndUnloads) {
  const std::string found =
      run({"bash", "-c", R"(. "$0"; has_module_command)", ASSAY_SOURCE_DIR "/scripts/needs.sh"})
          .out;
  if (found.empty() || !has("man")) GTEST_SKIP() << "a module command or man is not on the PATH";
  const std::string module(base::split(found, '\n')[0]);
  ASSERT_NO_FATAL_FAILURE(install_at(dir / "moved to here"));
  const Reply reply = run({"env", "-u", "MANPATH", "bash", "-ec", R"sh(
      mkdir -p site/assay
      ln -s "$PWD/moved to here"/share/modulefiles/assay/* site/assay
      export MODULEPATH=$PWD/site
      eval "$("$0" bash load assay)"
      command -v assay
      man -w assay-compare
      eval "$("$0" bash unload assay)"
      [[ $PATH != *"moved to here"* ]])sh",
                           module});
  EXPECT_EQ(reply.status, 0) << reply.err;
  const std::string prefix = dir / "moved to here";
  EXPECT_EQ(reply.out, prefix + "/bin/assay\n" + prefix + "/share/man/man1/assay-compare.1\n");
}

}  // namespace
}  // namespace assay::test

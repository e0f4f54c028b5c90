#include <set>

#include <gmock/gmock.h>
#include <rapidcheck.h>

#include "base/host_list.hpp"
#include "base/id_set.hpp"
#include "base/shell_words.hpp"
#include "base/supervise.hpp"
#include "base/text.hpp"
#include "base/units.hpp"

namespace assay::base {
namespace {

using testing::ElementsAre;

TEST(IdSet, AgreesWithAPlainSetAndReadsItsOwnText) {
  EXPECT_TRUE(rc::check([] {
    const auto ids = *rc::gen::container<std::vector<int>>(rc::gen::inRange(0, 40));
    const std::set<int> plain(ids.begin(), ids.end());
    const IdSet set(ids);
    RC_ASSERT(set.ids() == std::vector<int>(plain.begin(), plain.end()));
    RC_ASSERT(set.contains(7) == plain.contains(7));
    RC_ASSERT((IdSet::parse(set.to_string()) == set));
  }));
  EXPECT_EQ(IdSet({3, 1, 2, 7}).to_string(), "1-3,7");
}

TEST(IdSet, RefusesWhatIsNotAscendingAndPlain) {
  for (const char* text : {"3,1", "1,1", "01", "2-1", "1,", "-1", "a", "1-", "99999999999"}) {
    EXPECT_FALSE(IdSet::parse(text)) << text;
  }
}

TEST(HostList, ExpandsRangesEachWithItsOwnPadding) {
  EXPECT_THAT(
      *expand_hosts("n[08-10,2],login, r[1-2]c[0-1].ib"),
      ElementsAre("n08", "n09", "n10", "n2", "login", "r1c0.ib", "r1c1.ib", "r2c0.ib", "r2c1.ib"));
  for (const char* text : {"n[1-", "n[]", "n[2-1]", "a,,b", "n]", "n[a]", "a b", "n[0-99999999999]",
                           "a[0-9999]b[0-9999]"}) {
    EXPECT_FALSE(expand_hosts(text)) << text;
  }
}

TEST(HostList, AnyNamesSurviveCompression) {
  EXPECT_EQ(compress_hosts({"n09", "n10", "n11", "n13", "m", "n1"}), "n[09-11,13],m,n1");
  EXPECT_TRUE(rc::check([] {
    const auto name = rc::gen::nonEmpty(rc::gen::resize(
        4, rc::gen::container<std::string>(rc::gen::elementOf(std::string("n0019")))));
    const auto hosts = *rc::gen::container<std::vector<std::string>>(name);
    RC_ASSERT((expand_hosts(compress_hosts(hosts)) == hosts));
  }));
}

TEST(Units, DurationsAndPercentagesNeedTheirUnit) {
  EXPECT_EQ(parse_duration("1h30m"), Seconds(5400));
  EXPECT_EQ(parse_duration("250ms"), Seconds(0.25));
  EXPECT_EQ(parse_duration("02:00:05"), Seconds(7205));
  EXPECT_EQ(parse_percentage("2.5%"), 0.025);
  for (const char* text : {"5", "", "s", "-1s", "1,5s", "5x", "1:30", "nans", "nan%"}) {
    EXPECT_FALSE(parse_duration(text)) << text;
    EXPECT_FALSE(parse_percentage(text)) << text;
  }
}

TEST(Text, PrintableKeepsUtf8AndEscapesTheRest) {
  EXPECT_EQ(printable("µs\t×\n"), "µs\t×\n");
  EXPECT_EQ(printable("\xeb\x1b\xc0\x80\xed\xa0\x80\xe2"), R"(\xeb\x1b\xc0\x80\xed\xa0\x80\xe2)");
  EXPECT_EQ(strip_escapes("\x1b[1;32m5\x1b(B\x1b[m\x1b]0;title\a s"), "5 s");
}

TEST(CommandLine, QuotesAloneNeedNoShell) {
  EXPECT_THAT(argv_of(R"(./app --mca 'btl tcp,self' "a\"b" c\ d '' x=1)"),
              ElementsAre("./app", "--mca", "btl tcp,self", "a\"b", "c d", "", "x=1"));
  for (const char* line :
       {"a | b", "a > f", "N=1 a", "a $N", "a \"$N\"", "a *.in", "exit 3", "a ~/x"}) {
    EXPECT_THAT(argv_of(line), ElementsAre("/bin/sh", "-c", line));
  }
}

TEST(CommandLine, ProgramsAreFoundAndRedirectedFilesLeftOut) {
  const CommandLine line = parse_command_line("N=1 env M=2 app <deck >log 2>&1 && cat x | wc");
  ASSERT_EQ(line.commands.size(), 3);
  EXPECT_THAT(line.commands[0].inputs, ElementsAre("deck"));
  EXPECT_THAT(line.commands[0].words, testing::Not(testing::Contains("log")));
  EXPECT_THAT(line.commands[1].words, ElementsAre("cat", "x"));
  const auto lookup = [](const std::string& name) {
    return name == "A" ? std::optional("1") : std::nullopt;
  };
  EXPECT_EQ(expand_variables("$A/${A}x/$B/${A:-2}/$", lookup), "1/1x/$B/${A:-2}/$");
}

TEST(CommandLine, AnyWordSurvivesQuotingAndARealShell) {
  EXPECT_TRUE(rc::check([](std::string word) {
    std::erase(word, '\0');
    RC_ASSERT(argv_of(quote_all({"x", word})) == std::vector<std::string>({"x", word}));
    RC_ASSERT(capture({{"sh", "-c", to_shell({{"printf", "%s", word}})}}).out == word);
  }));
}

}  // namespace
}  // namespace assay::base

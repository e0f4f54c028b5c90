#include <gmock/gmock.h>

#include "base/text.hpp"
#include "report/render.hpp"

namespace assay::report {
namespace {

using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

std::string comment_of(std::vector<Block> blocks) {
  return render_markdown({.blocks = std::move(blocks)});
}

Table numbered_rows(std::size_t count, const std::string& text = "x") {
  Table table{"Sizes", {{"n"}, {"text"}}};
  for (std::size_t row = 0; row < count; ++row) table.rows.push_back({std::to_string(row), text});
  return table;
}

std::size_t times_in(const std::string& text, const std::string& part) {
  std::size_t count = 0;
  for (std::size_t at = 0; (at = text.find(part, at)) != std::string::npos; ++at) ++count;
  return count;
}

TEST(Comment, NothingBecomesAReferenceALinkOrAnEmoji) {
  EXPECT_EQ(comment_of({Paragraph{"a #12 GH-3 !4 me@x.org https://x.org www.x.org :fire:"}}),
            "a \\#<!-- -->12 GH-<!-- -->3 !<!-- -->4 me@<!-- -->x.org https:<!-- -->//x.org "
            "www<!-- -->.x.org :<!-- -->fire:\n");
  EXPECT_EQ(comment_of({Paragraph{"at 04:11:08: well-known"}}), "at 04:11:08: well-known\n");
}

TEST(Comment, AFoldEndsAtTheNextHeadingAndLongTablesHaveTheirOwn) {
  EXPECT_EQ(comment_of({Heading{"<b> @x", true}, Paragraph{"in"}, Heading{"next"}}),
            "<details><summary>&lt;b&gt; @<!-- -->x</summary>\n\nin\n\n</details>\n\n### next\n");
  EXPECT_THAT(comment_of({numbered_rows(12)}), Not(HasSubstr("<details>")));
  EXPECT_THAT(comment_of({numbered_rows(13)}), StartsWith("<details><summary>Sizes (13 rows)<"));
}

TEST(Comment, ALongTableLosesRowsAndSaysHowMany) {
  const std::string text = comment_of({numbered_rows(20'000), Warning{"mind"}});
  const std::size_t shown = times_in(text, "| x |\n");
  EXPECT_GT(shown, 2000);
  EXPECT_THAT(text, HasSubstr("*" + std::to_string(20'000 - shown) + " more rows left out.*"));
  EXPECT_THAT(text, HasSubstr("mind"));
}

TEST(Comment, FitsWhateverItHoldsAndKeepsTheVerdictAndTheWarning) {
  std::string wide;
  for (int i = 0; i < 40'000; ++i) wide += "@日";
  std::vector<Block> folds;
  for (int i = 0; i < 2000; ++i) folds.insert(folds.end(), {Heading{"h", true}, numbered_rows(2)});
  for (std::vector<Block> blocks : std::vector<std::vector<Block>>{
           {Paragraph{wide}},
           {Code{wide, std::string(100'000, '`')}},
           {numbered_rows(3, wide), Facts{{{wide, wide}}}},
           {Table{"", std::vector<Column>(20'000, {"column"}), {{"x"}}}},
           folds}) {
    blocks.insert(blocks.begin(), Headline{"b is slower"});
    blocks.emplace_back(Warning{"mind"});
    const std::string text = comment_of(blocks);
    EXPECT_LE(text.size(), most_markdown_bytes);
    EXPECT_THAT(text, StartsWith("**b is slower**"));
    EXPECT_THAT(text, HasSubstr("mind"));
    EXPECT_THAT(text, HasSubstr("left out"));
    EXPECT_EQ(times_in(text, "<details>"), times_in(text, "</details>"));
    EXPECT_TRUE(base::printable(text) == text);
  }
}

}  // namespace
}  // namespace assay::report

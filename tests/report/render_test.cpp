#include "report/render.hpp"

#include <locale>

#include <gmock/gmock.h>

#include "base/text.hpp"
#include "report/numbers.hpp"
#include "report/strings.hpp"

namespace assay::report {
namespace {

using testing::HasSubstr;
using testing::Not;

Document document_saying(const std::string& text) {
  const Plot plot{text,
                  text,
                  {.label = text, .categories = {text}},
                  {.label = text},
                  {{text, Mark::points, 0, {{0, 1}}}},
                  {{text, 1}}};
  return {text,
          {Heading{text}, Headline{text, text}, Paragraph{text}, Warning{text}, Code{text, text},
           Table{text, {{text}}, {{text}}}, Facts{{{text, text}}}, plot}};
}

std::string markdown_of(Block block) { return render_markdown({.blocks = {std::move(block)}}); }

TEST(Text, ColumnsAlignByDisplayWidth) {
  const Table table{"",
                    {{"arm"}, {"time", Align::right}},
                    {{"日本語", "1 µs"}, {"e\u0301", "12.3 ms"}, {"a\nb"}}};
  EXPECT_EQ(render_text({.blocks = {table}}, false),
            "  arm        time\n"
            "  日本語     1 µs\n"
            "  e\u0301       12.3 ms\n"
            "  a\\nb\n");
}

TEST(Text, HasEscapesOnlyWhenAskedForColour) {
  const Document document{.blocks = {Headline{"b \x1b[2J", "why", Tone::good}}};
  EXPECT_EQ(render_text(document, false), "b \\x1b[2J: why\n");
  EXPECT_EQ(render_text(document, true), "\x1b[1;32mb \\x1b[2J\x1b[0m: why\n");
}

TEST(Markdown, UsersTextStaysText) {
  EXPECT_EQ(markdown_of(Table{"", {{"x"}}, {{"a|b\n`c` <i> *d* [e](f)"}}}),
            "| x |\n| :-- |\n| a\\|b\\\\n\\`c\\` &lt;i&gt; \\*d\\* \\[e\\](f) |\n");
  EXPECT_EQ(markdown_of(Paragraph{"    - item"}), "\\- item\n");
  EXPECT_EQ(markdown_of(Paragraph{"12. item"}), "12\\. item\n");
  EXPECT_EQ(markdown_of(Paragraph{"# @all"}), "\\# @<!-- -->all\n");
}

TEST(Markdown, FenceIsLongerThanAnyInsideIt) {
  EXPECT_EQ(markdown_of(Code{"", "```\n````"}), "`````\n```\n````\n`````\n");
}

TEST(Markdown, FlagsAreCode) {
  EXPECT_EQ(markdown_of(Paragraph{"x -- y: raise --max-pairs."}), "x -- y: raise `--max-pairs`.\n");
}

TEST(Csv, QuotesCellsAndDisarmsFormulasButNotNumbers) {
  const Table table{"",
                    {{"a"}, {"b"}},
                    {{"=cmd()", "-1.5e-3"}, {" @x", "-1+1"}, {"x,\"y\"\n", "x;=1"}, {"\r=1"}}};
  EXPECT_EQ(render_csv(table),
            "a,b\n'=cmd(),-1.5e-3\n' @x,'-1+1\n\"x,\"\"y\"\"\n\",\"x;=1\"\n\\x0d=1,\n");
}

TEST(Html, UsersTextStaysTextInEveryBlock) {
  const std::string page = render_html(document_saying("<script>\"&"));
  EXPECT_THAT(page, Not(HasSubstr("<script")));
  EXPECT_THAT(page, HasSubstr("<td>&lt;script&gt;&quot;&amp;</td>"));
  EXPECT_THAT(page, Not(HasSubstr("http:")));
}

TEST(Renderers, EveryByteGivesPrintableOutput) {
  for (int byte = 0; byte < 256; ++byte) {
    const Document document = document_saying({'\xe2', static_cast<char>(byte)});
    for (const std::string& out :
         {render_text(document, false), render_markdown(document), render_html(document),
          render_csv(std::get<Table>(document.blocks[5])),
          render_svg(std::get<Plot>(document.blocks[7]))}) {
      ASSERT_EQ(base::printable(out), out) << byte;
      ASSERT_TRUE(out.ends_with('\n'));
    }
  }
}

TEST(Renderers, IgnoreTheLocale) {
  struct DecimalComma : std::numpunct<char> {
    char do_decimal_point() const override { return ','; }
  };
  const auto render = [] { return render_html(document_saying(quantity(1.5, "s"))); };
  const std::string expected = render();
  const std::locale before = std::locale::global({std::locale(), new DecimalComma});
  EXPECT_EQ(render(), expected);
  std::locale::global(before);
}

TEST(Strings, ShorteningKeepsWholeCharacters) {
  EXPECT_EQ(shortened("日本語です", 6), "日本…");
  EXPECT_EQ(shortened("abcdef", 6), "abcdef");
  EXPECT_EQ(shortened("abcdefg", 6), "abcde…");
}

TEST(Numbers, QuantitiesTakeASuitableUnit) {
  EXPECT_EQ(quantity(12.34e-6, "s"), "12.3 µs");
  EXPECT_EQ(quantity(1.718e-6, "s/op"), "1.72 µs/op");
  EXPECT_EQ(quantity(8.3295e11, "flop/s"), "833 Gflop/s");
  EXPECT_EQ(quantity(0.99996, "s"), "1.00 s");
  EXPECT_EQ(quantity(0.9994, "s"), "999 ms");
  EXPECT_EQ(quantity(4000, "s"), "4000 s");
  EXPECT_EQ(quantity(4.1 * 1024 * 1024, "B"), "4.10 MiB");
  EXPECT_EQ(quantity(2.5e9, "B/s"), "2.50 GB/s");
  EXPECT_EQ(quantity(103075, ""), "103075");
  EXPECT_EQ(quantity(9.996, "steps"), "10.0 steps");
  EXPECT_EQ(quantity(1.234e20, ""), "1.23e+20");
  EXPECT_EQ(percent(0.07), "7%");
  EXPECT_EQ(percent(0.999), "99.9%");
}

}  // namespace
}  // namespace assay::report

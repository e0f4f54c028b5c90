// Any bytes stay text in every format: they add no markup, no line and no control character.
#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <string>

#include "base/text.hpp"
#include "fuzz/parsers.hpp"
#include "report/junit.hpp"
#include "report/markdown_text.hpp"
#include "report/render.hpp"
#include "report/strings.hpp"

namespace assay::fuzz {
namespace {

report::Document document_of(const std::string& text) {
  const report::Plot plot{text,
                          text,
                          {.label = text, .categories = {text}},
                          {.label = text},
                          {{.name = text, .points = {{0, 1}}}},
                          {{text, 1}}};
  return {text,
          {report::Heading{text, true}, report::Headline{text, text}, report::Paragraph{text},
           report::Warning{text}, report::Code{text, text}, report::Table{text, {{text}}, {{text}}},
           report::Facts{{{text, text}}}, plot,
           report::TileMap{text, text, {{text, {{text, text}}, {{text, text}}}}},
           report::Tree{{{0, text, {{text, text}}}}}}};
}

// An element that no renderer has.
constexpr const char* bait = "<blink x=\"";

void require_plain(const std::string& output) {
  require(base::printable(output) == output, "the output is printable UTF-8");
}

bool takes_markup(const std::string& text) {
  require(report::escape_markup(text).find_first_of("<>\"") == std::string::npos,
          "markup is escaped");
  const std::string baited = text + bait + text;
  for (const std::string& output :
       {report::render_html(document_of(baited)),
        report::render_junit({{baited,
                               {{baited, baited}},
                               {{baited, report::TestOutcome::failure, baited, baited}}}})}) {
    require(output.find("<blink") == std::string::npos, "text makes no element");
    require_plain(output);
  }
  return true;
}

bool takes_markdown(const std::string& text) {
  for (const auto escape :
       {report::markdown_span, report::markdown_line, report::markdown_element_text}) {
    require(escape(text).find('\n') == std::string::npos, "text stays on its line");
  }
  const std::string output = report::render_markdown(document_of(text));
  require(output.size() <= report::most_markdown_bytes, "it fits a comment");
  require_plain(output);
  return true;
}

bool takes_terminal_text(const std::string& text) {
  require_plain(report::render_text(document_of(text), false));
  require(report::display_width(report::shortened(text, 10)) <= 10, "a short text is short");
  const std::string csv = report::render_csv({"", {{text}}, {{text}}});
  require(std::ranges::count(csv, '"') % 2 == 0, "quotes are paired");
  require(!csv.starts_with('=') && !csv.starts_with("\"="), "no cell is a formula");
  return true;
}

// Six doubles, as their bytes.
bool takes_plot(const std::string& text) {
  std::array<double, 6> numbers{};
  if (text.size() <= sizeof numbers) return false;
  std::memcpy(numbers.data(), text.data() + 1, sizeof numbers);
  const auto [x, y, low, high, other_x, other_y] = numbers;
  const auto bits = static_cast<unsigned char>(text[0]);
  const std::string svg =
      report::render_svg({.x = {.log = (bits & 4U) != 0, .whole_numbers = (bits & 8U) != 0},
                          .y = {.log = (bits & 16U) != 0},
                          .series = {{.mark = static_cast<report::Mark>(bits & 3U),
                                      .points = {{x, y, low, high}, {other_x, other_y}}}}});
  require(svg.find("\"nan") == std::string::npos && svg.find("\"inf") == std::string::npos,
          "each place is a number");
  return true;
}

Parsers& parsers() {
  static Parsers all{
      {'h', "markup", takes_markup},
      {'m', "markdown", takes_markdown},
      {'t', "terminal text", takes_terminal_text},
      {'p', "plot", takes_plot},
  };
  return all;
}

}  // namespace
}  // namespace assay::fuzz

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  return assay::fuzz::parsers().run(data, size);
}

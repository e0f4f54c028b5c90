#include <algorithm>

#include "base/text.hpp"
#include "report/render.hpp"
#include "report/strings.hpp"
#include "report/tree.hpp"

namespace assay::report {
namespace {

std::string escape_markdown(std::string_view text) {
  constexpr std::string_view special = "\\`*_[]|~$#";
  std::string result;
  for (const char letter : escape_markup(one_line(text))) {
    if (special.find(letter) != std::string_view::npos) result += '\\';
    result += letter;
    // Only a break in the text keeps a forge from notifying whoever has that name.
    if (letter == '@') result += "<!-- -->";
  }
  return result;
}

std::string markdown_span(std::string_view text) {
  return mark_flags(base::trim(text), escape_markdown, "`", "`");
}

// For text that starts a line, where "- ", "---" or "1. " would begin another kind of block.
std::string markdown_line(std::string_view text) {
  std::string line = markdown_span(text);
  const std::size_t at = line.find_first_not_of("0123456789");
  const std::string_view openers = at == 0 ? "-+=" : ".)";
  if (at != std::string::npos && openers.find(line[at]) != std::string_view::npos) {
    line.insert(at, "\\");
  }
  return line;
}

std::string markdown_caption(const std::string& caption) {
  return caption.empty() ? "" : markdown_line(caption) + "\n\n";
}

struct MarkdownWriter {
  std::string operator()(const Heading& heading) const {
    return "### " + markdown_span(heading.text) + "\n";
  }

  std::string operator()(const Headline& headline) const {
    return "**" + markdown_span(headline.claim) + "**" +
           (headline.detail.empty() ? "" : ": " + markdown_span(headline.detail)) + "\n";
  }

  std::string operator()(const Paragraph& paragraph) const {
    return markdown_line(paragraph.text) + "\n";
  }

  std::string operator()(const Warning& warning) const {
    return "> **Warning:** " + markdown_span(warning.text) + "\n";
  }

  std::string operator()(const Code& code) const {
    if (code.text.empty()) return code.caption.empty() ? "" : markdown_line(code.caption) + "\n";
    std::string text = base::printable(code.text);
    if (!text.ends_with('\n')) text += '\n';
    std::string fence = "```";
    for (std::size_t at = 0; (at = text.find(fence, at)) != std::string::npos;) fence += '`';
    return markdown_caption(code.caption) + fence + "\n" + text + fence + "\n";
  }

  std::string operator()(const Table& table) const {
    std::string out = markdown_caption(table.caption) + "|";
    std::string rule = "|";
    for (const Column& column : table.columns) {
      out += " " + markdown_span(column.name) + " |";
      rule += column.align == Align::left ? " :-- |" : " --: |";
    }
    out += "\n" + rule + "\n";
    for (const auto& row : table.rows) {
      out += '|';
      for (std::size_t i = 0; i < table.columns.size(); ++i) {
        out += " " + (i < row.size() ? markdown_span(row[i]) : "") + " |";
      }
      out += '\n';
    }
    return out;
  }

  std::string operator()(const Facts& facts) const {
    std::string out;
    for (const auto& [label, text] : facts.items) {
      out += "- **" + markdown_span(label) + "**: " + markdown_span(text) + "\n";
    }
    return out;
  }

  std::string operator()(const Tree& tree) const {
    return (*this)(Code{"", tree_text(tree, false)});
  }

  std::string operator()(const Plot& /*plot*/) const { return ""; }
  std::string operator()(const TileMap& /*map*/) const { return ""; }
};

}  // namespace

std::string render_markdown(const Document& document) {
  std::string out;
  for (const Block& block : document.blocks) {
    const std::string text = std::visit(MarkdownWriter{}, block);
    if (!text.empty()) out += (out.empty() ? "" : "\n") + text;
  }
  return out.empty() ? "\n" : out;
}

}  // namespace assay::report

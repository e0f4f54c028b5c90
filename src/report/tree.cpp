#include "report/tree.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "report/strings.hpp"

namespace assay::report {
namespace {

// For each branch, whether a sibling follows it.
std::vector<bool> siblings_follow(const Tree& tree) {
  std::vector<bool> follows(tree.branches.size());
  std::vector<bool> seen;  // by depth
  for (std::size_t i = follows.size(); i-- > 0;) {
    seen.resize(tree.branches[i].depth + 1);
    follows[i] = seen.back();
    seen.back() = true;
  }
  return follows;
}

std::string branch_box(const Branch& branch) {
  std::string out =
      fmt::format(R"(<div class="branch {}"><b>{}</b><i><i style="width:{:.1f}%"></i></i>)",
                  branch.marked ? "bad" : "neutral", escape_markup(branch.label),
                  100 * std::clamp(branch.share, 0.0, 1.0));
  for (const auto& [text, note] : branch.lines) {
    out += "<p>" + escape_markup(text) +
           (note.empty() ? "" : " <small>" + escape_markup(note) + "</small>") + "</p>";
  }
  return out + "</div>";
}

}  // namespace

std::string tree_text(const Tree& tree, bool colour) {
  const auto paint = [&](const std::string& text, const char* code) {
    return colour ? fmt::format("\x1b[{}m{}\x1b[0m", code, text) : text;
  };
  const std::vector<bool> follows = siblings_follow(tree);
  std::vector<std::string> margins;  // of each depth's lines
  std::string out;
  for (std::size_t i = 0; i < follows.size(); ++i) {
    const Branch& branch = tree.branches[i];
    margins.resize(branch.depth);
    std::string margin = margins.empty() ? "  " : margins.back();
    out += margin;
    if (branch.depth > 0) {
      out += follows[i] ? "├─ " : "└─ ";
      margin += follows[i] ? "│  " : "   ";
    }
    out += paint(one_line(branch.label), branch.marked ? "1;31" : "1") + "\n";
    for (const auto& [text, note] : branch.lines) {
      out += margin + one_line(text) + (note.empty() ? "" : "  " + paint(one_line(note), "2"));
      out += '\n';
    }
    margins.push_back(std::move(margin));
  }
  return out;
}

std::string tree_html(const Tree& tree) {
  std::string out;
  std::size_t open = 0;
  for (const Branch& branch : tree.branches) {
    if (branch.depth < open) {
      for (; open > branch.depth + 1; --open) out += "</li></ul>";
      out += "</li>\n<li>";
    }
    for (; open <= branch.depth; ++open) out += "<ul><li>";
    out += branch_box(branch);
  }
  for (; open > 0; --open) out += "</li></ul>";
  return out;
}

}  // namespace assay::report

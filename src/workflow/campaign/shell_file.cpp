#include "workflow/campaign/shell_file.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>
#include <re2/re2.h>

#include "base/error.hpp"
#include "base/text.hpp"
#include "report/strings.hpp"

namespace assay::workflow {
namespace {

class AssignmentReader {
 public:
  AssignmentReader(std::string_view text, const std::string& file, ShellSettings& settings)
      : rest_(text), counted_to_(text.data()), file_(file), settings_(settings) {}

  void read() {
    while (skip(R"((?:[\s;]|\\\n|#[^\n]*)*)"), !rest_.empty()) statement();
    if (conditions_ > 0) throw unreadable("an `if` has no `fi`");
  }

 private:
  static constexpr std::size_t most_expanded = std::size_t{1} << 20;

  // Takes a match from the start of what is left.
  template <typename... Groups>
  bool skip(const char* regex, Groups*... groups) {
    const re2::RE2& pattern = patterns_.try_emplace(regex, regex, re2::RE2::Latin1).first->second;
    re2::StringPiece rest(rest_.data(), rest_.size());
    if (!re2::RE2::Consume(&rest, pattern, groups...)) return false;
    rest_ = {rest.data(), rest.size()};
    return true;
  }

  base::Error unreadable(const std::string& cause) const {
    return base::usage_error(origin_ + ": " + cause,
                             "convert a copy that holds only NAME=VALUE lines; nothing is run");
  }

  void statement() {
    line_ += std::count(std::exchange(counted_to_, rest_.data()), rest_.data(), '\n');
    origin_ = fmt::format("{}:{}", file_, line_);
    std::string name;
    std::string plus;
    if (skip(R"((?:(?:export|readonly|declare)(?:[ \t]+-[arx]+)*[ \t]+)?([A-Za-z_]\w*)(\+?)=)",
             &name, &plus)) {
      assign(name, !plus.empty());
    } else if (skip(R"(if[ \t](?s:.*?)[;\n]\s*then\s)")) {
      ++conditions_;
    } else if (conditions_ > 0 && skip(R"(fi\b)")) {
      --conditions_;
    } else if (!skip(R"(elif[ \t](?s:.*?)[;\n]\s*then\s|else\s|set(?:[ \t]+[-+\w]+)+|)"
                     R"(export(?:[ \t]+\w+)+[ \t]*(?:[;\n]|$))")) {
      throw unreadable(fmt::format("'{}' is not an assignment",
                                   report::shortened(rest_.substr(0, rest_.find('\n')), 60)));
    }
  }

  void assign(const std::string& name, bool appends) {
    doubt_ = conditions_ > 0 ? "is set under a condition" : "";
    std::vector<std::string> words;
    const bool is_array = skip(R"(\()");
    if (!is_array) words.push_back(word(false));
    while (is_array && (skip(R"((?:\s|\\\n|#[^\n]*)*)"), !skip(R"(\))"))) {
      const std::size_t left = rest_.size();
      words.push_back(word(true));
      if (rest_.size() == left) throw unreadable("the list of " + name + " is not closed");
    }
    ShellSetting& setting = settings_[name];
    if (!appends) setting = {};
    if (is_array || setting.words.empty()) {
      base::append(setting.words, words);
    } else {
      setting.words[0] += words[0];
    }
    setting.origin = origin_;
    if (!doubt_.empty()) setting.doubt = doubt_;
  }

  std::string word(bool in_array) {
    std::string text;
    while (true) {
      std::string part;
      if (skip(R"('([^']*)')", &part) || skip(R"(\\(?:\n|(.)))", &part)) {
        text += part;
      } else if (skip(R"(([^\s;&|<>()'"\\$`]+))", &part)) {
        if ((text.empty() && part[0] == '~') ||
            (in_array && part.find_first_of("*?{") != std::string::npos)) {
          doubt_ = "needs a shell to expand " + part;
        }
        text += part;
      } else if (skip("\"")) {
        text += quoted();
      } else if (rest_.starts_with('$') || rest_.starts_with('`')) {
        part = expansion(false);
        if (in_array && (part.empty() || part.find_first_of(" \t\n*?") != std::string::npos)) {
          doubt_ = "needs a shell to split a variable into words";
        }
        text += part;
      } else if (rest_.starts_with('\'')) {
        throw unreadable("a quote is not closed");
      } else {
        return text;
      }
    }
  }

  std::string quoted() {
    std::string text;
    while (!skip("\"")) {
      if (rest_.empty()) throw unreadable("a quote is not closed");
      std::string part;
      const bool plain = skip(R"(\\(?:\n|(["\\$`])))", &part) || skip(R"(([^"\\$`]+|\\))", &part);
      text += plain ? part : expansion(true);
    }
    return text;
  }

  std::string expansion(bool in_quotes) {
    std::string name;
    std::string fallback;
    const std::string_view start = rest_;
    const auto doubted = [&] {
      std::string written(start.substr(0, start.size() - rest_.size()));
      doubt_ = "needs a shell to expand " + written;
      return written;
    };
    if (skip(R"(\$([A-Za-z_]\w*))", &name) ||
        skip(R"(\$\{([A-Za-z_]\w*)(?::-([^}$`'"\\]*))?\})", &name, &fallback)) {
      const auto known = settings_.find(name);
      if (known == settings_.end() || !known->second.doubt.empty()) return doubted();
      const std::vector<std::string>& words = known->second.words;
      const std::string& value = words.empty() || words[0].empty() ? fallback : words[0];
      expanded_ += value.size();
      if (expanded_ > most_expanded) throw unreadable("variables expand beyond the limit of 1 MiB");
      return value;
    }
    if (skip(R"(`[^`]*`|\$\{[^}]*\}|\$[\d@*#?!$-]|\$\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\))") ||
        (!in_quotes && skip(R"(\$'(?:[^'\\]|\\.)*')"))) {
      return doubted();
    }
    if (skip(R"(`|\$[({])")) throw unreadable("a substitution is not closed, or too deep");
    rest_.remove_prefix(1);
    return "$";
  }

  std::string_view rest_;
  const char* counted_to_;
  const std::string& file_;
  ShellSettings& settings_;
  std::map<const char*, re2::RE2> patterns_;
  std::ptrdiff_t line_ = 1;
  std::string origin_;
  std::string doubt_;
  std::size_t expanded_ = 0;
  int conditions_ = 0;
};

}  // namespace

void read_assignments(std::string_view text, const std::string& file, ShellSettings& settings) {
  AssignmentReader(text, file, settings).read();
}

}  // namespace assay::workflow

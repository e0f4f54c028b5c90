#include "base/shell_words.hpp"

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

namespace assay::base {
namespace {

bool is_one_of(char letter, std::string_view letters) {
  return letters.find(letter) != std::string_view::npos;
}

bool is_assignment(std::string_view word) {
  const std::size_t end =
      word.find_first_not_of("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_");
  return end > 0 && end != std::string_view::npos && word[end] == '=';
}

bool is_shell_word(std::string_view word) {
  constexpr std::array words{"!",     ".",     ":",      "case",  "cd",     "command", "do",
                             "else",  "eval",  "exec",   "exit",  "export", "for",     "if",
                             "read",  "set",   "source", "then",  "trap",   "ulimit",  "umask",
                             "unset", "until", "wait",   "while", "{"};
  return std::ranges::find(words, word) != words.end();
}

class LineParser {
 public:
  explicit LineParser(std::string_view line) : rest_(line) {}

  CommandLine parse() {
    while (!rest_.empty()) step(take());
    end_word();
    return result_;
  }

 private:
  char take() {
    const char letter = rest_.front();
    rest_.remove_prefix(1);
    return letter;
  }

  std::string& word() { return word_ ? *word_ : word_.emplace(); }

  void step(char letter) {
    if (letter == '\'' || letter == '"') {
      take_quoted(letter);
    } else if (letter == '\\' && !rest_.empty()) {
      if (const char escaped = take(); escaped != '\n') word() += escaped;
    } else if (letter == ' ' || letter == '\t') {
      end_word();
    } else if (is_one_of(letter, "|&;()<>\n`")) {
      end_word();
      result_.needs_shell = true;
      if (letter == '>') redirected_ = true;
      if (letter != '>' && letter != '<' && !redirected_) program_next_ = true;
    } else if (letter == '#' && !word_) {
      result_.needs_shell = true;
      rest_.remove_prefix(std::min(rest_.find('\n'), rest_.size()));
    } else {
      if (is_one_of(letter, "$*?[") || (letter == '~' && !word_)) result_.needs_shell = true;
      word() += letter;
    }
  }

  void take_quoted(char mark) {
    std::string& text = word();
    while (!rest_.empty()) {
      char letter = take();
      if (letter == mark) return;
      if (mark == '"' && is_one_of(letter, "$`")) result_.needs_shell = true;
      if (mark == '"' && letter == '\\' && !rest_.empty() && is_one_of(rest_[0], "\"\\$`\n")) {
        letter = take();
        if (letter == '\n') continue;
      }
      text += letter;
    }
    result_.unclosed_quote = true;
  }

  void end_word() {
    const auto text = std::exchange(word_, std::nullopt);
    if (!text || std::exchange(redirected_, false)) return;
    const bool for_shell = is_assignment(*text) || is_shell_word(*text);
    if (result_.words.empty() && for_shell) result_.needs_shell = true;
    result_.words.push_back(*text);
    if (!program_next_ || for_shell) return;
    result_.programs.push_back(*text);
    program_next_ = *text == "env";
  }

  std::string_view rest_;
  CommandLine result_;
  std::optional<std::string> word_;
  bool program_next_ = true;
  bool redirected_ = false;
};

}  // namespace

CommandLine parse_command_line(std::string_view line) { return LineParser(line).parse(); }

std::vector<std::string> argv_of(const std::string& line) {
  CommandLine parsed = parse_command_line(line);
  if (parsed.needs_shell) return {"/bin/sh", "-c", line};
  return std::move(parsed.words);
}

}  // namespace assay::base

#include "experiment/spec/from_env/launch_words.hpp"

#include "base/shell_words.hpp"
#include "base/text.hpp"

namespace assay::experiment {
namespace {

// Removes the first word from `rest`, and returns it unquoted.
std::string take_shell_word(std::string_view& rest, const std::string& origin) {
  std::size_t end = 0;
  char quote = 0;
  bool needs_shell = false;
  for (; end < rest.size(); ++end) {
    const char letter = rest[end];
    if (quote == 0 && std::isspace(static_cast<unsigned char>(letter)) != 0) break;
    if (letter == quote) {
      quote = 0;
    } else if (quote == '\'') {
      continue;
    } else if (letter == '\\') {
      ++end;
    } else if (quote == 0 && (letter == '\'' || letter == '"')) {
      quote = letter;
    } else {
      const std::string_view special = quote == 0 ? "$`|&;()<>" : "$`";
      needs_shell = needs_shell || special.find(letter) != std::string_view::npos;
    }
  }
  const base::Value word{std::string(rest.substr(0, end)), origin};
  rest = base::trim(rest.substr(word.text.size()));
  if (quote != 0) throw word.wrong("has a quote that is never closed", "close it");
  const auto parsed = base::parse_command_line(word.text);
  if (needs_shell || parsed.commands.size() != 1) {
    throw word.wrong("needs a shell", "write out its value, or put it in 'single quotes'");
  }
  return parsed.commands[0].words.at(0);
}

std::string without_continuations(std::string text) {
  for (std::size_t at = 0; (at = text.find(" \\\n", at)) != std::string::npos;) text.erase(++at, 2);
  return text;
}

}  // namespace

std::vector<std::string> plain_words(const base::Value& line) {
  const std::string text = without_continuations(line.text);
  std::vector<std::string> words;
  for (std::string_view rest = base::trim(text); !rest.empty();) {
    words.push_back(take_shell_word(rest, line.origin));
  }
  return words;
}

base::Layer arm_from_launch_line(const base::Value& line) {
  base::Layer arm;
  const std::string text = without_continuations(line.text);
  std::string_view rest = base::trim(text);
  const auto take = [&] {
    if (rest.empty()) throw line.wrong("ends before its program", "print the whole command");
    return base::Value{take_shell_word(rest, line.origin), line.origin};
  };
  while (rest.starts_with('-')) {
    const base::Value flag = take();
    if (flag.text == "-x") {
      arm["env"].push_back(take());
    } else if (flag.text == "-mca" || flag.text == "--mca") {
      auto& words = arm["launcher-arg"];
      words.insert(words.end(), {flag, take(), take()});
    } else {
      throw flag.wrong("cannot stand before the program: only -x and -mca can",
                       "move it to MPI_MCA_ARGS");
    }
  }
  arm["command"] = {{std::string(rest), line.origin}};
  return arm;
}

}  // namespace assay::experiment

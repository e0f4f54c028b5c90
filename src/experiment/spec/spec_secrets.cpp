#include "experiment/spec/spec_secrets.hpp"

#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "base/secret_finder.hpp"
#include "base/secrets.hpp"
#include "base/shell_words.hpp"
#include "base/text.hpp"

namespace assay::experiment {
namespace {

constexpr std::array shell_line_options{"command", "setup", "prepare", "cleanup", "check", "build"};
constexpr std::array word_options{"launcher-arg", "mpirun-arg", "ssh-option", "app-set"};

std::vector<std::string> words_in_identity(const std::string& text) {
  const auto commands = base::parse_command_line(text).commands;
  return commands.empty() ? std::vector<std::string>() : commands[0].words;
}

// The entries are "--OPTION" and "the OPTION of ARM".
void learn_secrets_of(const Identity& identity) {
  for (const auto& [key, text] : identity) {
    const std::string option(key.starts_with("the ")
                                 ? base::split(key, ' ')[1]
                                 : key.substr(std::min<std::size_t>(2, key.size())));
    base::Layer layer;
    for (const std::string& word : words_in_identity(text)) layer[option].push_back({word});
    experiment::learn_secrets_of(layer);
  }
}

}  // namespace

void learn_secrets_of(const base::Layer& layer) {
  for (const auto& [option, values] : layer) {
    std::vector<std::string> words;
    for (const base::Value& value : values) {
      const std::string_view text = value.text;
      const std::size_t equals = text.find('=');
      if (option == "env" && equals != std::string_view::npos)
        base::remember(base::secrets_in_variable(text.substr(0, equals), text.substr(equals + 1)));
      if (std::ranges::count(shell_line_options, option) > 0) base::learn_secrets(text);
      if (std::ranges::count(word_options, option) > 0) words.push_back(value.text);
    }
    base::remember(base::secrets_in_words(words));
  }
}

void refuse_masked(const base::Value& value) {
  if (value.text.find(base::secret_mark) == std::string::npos) return;
  throw value.wrong("lacks a secret, which is never stored",
                    fmt::format("put it back in place of {}; better, export it, and write "
                                "\"$NAME\" in a command or hook, or --env NAME",
                                base::secret_mark));
}

base::Layer masked_layer(base::Layer layer) {
  for (auto& [option, values] : layer) {
    std::string before;
    for (base::Value& value : values) {
      // A short secret is known by the flag before it, which may be a value of its own.
      const std::string lead = before.starts_with('-') ? base::masked(before + " ") : "";
      before = value.text;
      value.text = base::masked(value.text);
      const std::string whole = base::masked(lead + value.text);
      if (whole.starts_with(lead)) value.text = whole.substr(lead.size());
    }
  }
  return layer;
}

std::string masked_for_arm(const std::string& name, const std::string& arm) {
  return fmt::format("{}={} for {}", name, base::secret_mark, arm);
}

Identity without_secrets(Identity identity) {
  learn_secrets_of(identity);
  std::map<std::string, std::vector<std::string>> secrets;
  for (auto& [key, text] : identity) {
    if (key.starts_with("the env of ")) {
      std::vector<std::string> words = words_in_identity(text);
      for (std::string& word : words) {
        const std::string name = word.substr(0, word.find('='));
        if (name == word || !base::is_secret(name, word.substr(name.size() + 1))) continue;
        secrets[name].push_back(std::exchange(word, name));
      }
      text = base::quote_all(words);
    }
    if (!key.starts_with("the dir of ") && key != "the arms") text = base::masked(text);
    // Whether a word was quoted must not depend on what the secret was.
    if (text.find(base::secret_mark) != std::string::npos)
      text = base::quote_all(words_in_identity(text));
  }
  for (const auto& [name, values] : secrets) {
    if (std::ranges::count(values, values[0]) == std::ssize(values)) continue;
    std::string& pattern = identity["the pattern of the arms' " + name];
    for (const std::string& value : values) {
      pattern += fmt::format("{}{}", pattern.empty() ? "" : ",",
                             std::ranges::find(values, value) - values.begin() + 1);
    }
  }
  return identity;
}

}  // namespace assay::experiment

#include "base/secret_finder.hpp"

#include <algorithm>
#include <array>

#include "base/secrets.hpp"
#include "base/shell_words.hpp"
#include "base/text.hpp"

namespace assay::base {
namespace {

constexpr std::string_view token_letters =
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.";

// How the tokens of GitHub, GitLab, Slack, AWS, Google, Hugging Face and others begin, and a JWT.
constexpr std::array token_starts{
    "ghp_", "gho_", "ghu_", "ghs_", "ghr_",     "github_pat_", "glpat-", "xoxb-", "xoxp-", "AKIA",
    "ASIA", "AIza", "hf_",  "sk-",  "sk_live_", "sk_test_",    "pypi-",  "npm_",  "eyJ"};

struct PasswordFlag {
  std::string_view program;
  std::string_view flag;
  bool attached = false;  // as in -pSECRET
};
constexpr std::array<PasswordFlag, 7> password_flags{{{"curl", "-u"},
                                                      {"curl", "--user"},
                                                      {"sshpass", "-p"},
                                                      {"redis-cli", "-a"},
                                                      {"mysql", "-p", true},
                                                      {"mysqlslap", "-p", true},
                                                      {"mariadb", "-p", true}}};

// A file such as hf_bert_large_benchmark.py has no long run of random letters.
bool has_token_shape(std::string_view word) {
  if (std::ranges::none_of(token_starts, [&](const char* s) { return word.starts_with(s); }))
    return false;
  const bool has_capitals = lower_case(word) != word;
  std::size_t run = 0;
  std::size_t longest = 0;
  for (const char letter : word) {
    run = letter == '_' || letter == '-' || letter == '.' ? 0 : run + 1;
    longest = std::max(longest, run);
  }
  return word.size() >= 20 && longest >= (has_capitals ? 12U : 16U);
}

// It says where the value comes from: $NAME, ${NAME}, $(command), {{NAME}}.
bool is_reference(std::string_view value) {
  return value.empty() || value.starts_with('$') || value.starts_with('`') ||
         value.starts_with("{{") || value == secret_mark;
}

// Whether a word such as 'DB_PASS=a b' is one assignment, or a line for `sh -c` that begins with
// one.
bool is_one_setting(std::string_view word, std::string_view before) {
  constexpr std::array setters{"", "export", "env", "declare", "local", "-e", "-x", "--env"};
  if (word.starts_with('-')) return word.find(" -") == std::string_view::npos;
  return is_assignment(before) || std::ranges::count(setters, before) > 0 ||
         word.find_first_of(" \t\n") == std::string_view::npos;
}

class SecretFinder {
 public:
  std::vector<Secret> found;

  void in_line(std::string_view line, int depth) {
    for (const SimpleCommand& command : parse_command_line(line).commands)
      in_words(command.words, depth);
  }

  void in_words(const std::vector<std::string>& words, int depth) {
    std::string_view program;
    for (std::size_t i = 0; i < words.size(); ++i) {
      const std::string_view word = words[i];
      const std::string_view next = i + 1 < words.size() ? words[i + 1] : std::string_view();
      in_word(word, depth, is_one_setting(word, i > 0 ? words[i - 1] : std::string_view()));
      if (word.starts_with('-') && word.find_first_of("= ") == std::string_view::npos &&
          !next.starts_with('-') && is_secret(word, next)) {
        add(words[i] + " ", next);
      }
      for (const PasswordFlag& known : password_flags) {
        if (word.substr(word.rfind('/') + 1) == known.program) program = known.program;
        if (program != known.program || !word.starts_with(known.flag)) continue;
        if (known.attached) add(known.flag, word.substr(known.flag.size()));
        if (!known.attached && word == known.flag) add_login(words[i] + " ", next, program);
      }
    }
  }

  void in_word(std::string_view word, int depth, bool one_setting) {
    for (const std::string_view password : url_passwords(word)) add({}, password);
    // Go's form of a database's address: user:password@tcp(host).
    if (const std::size_t end = word.find("@tcp("), colon = word.substr(0, end).find(':');
        end != std::string_view::npos && colon != std::string_view::npos)
      add(word.substr(0, colon + 1), word.substr(colon + 1, end - colon - 1));
    for (std::size_t at = 0;
         (at = word.find_first_of(token_letters, at)) != std::string_view::npos;) {
      const std::size_t end = std::min(word.find_first_not_of(token_letters, at), word.size());
      const std::string_view name = word.substr(at, end - at);
      if (has_token_shape(name)) add({}, name);
      after_name(name, word.substr(end), at == 0 && (one_setting || word.substr(end, 1) != "="));
      at = end;
    }
    // It may be a line for another shell, as after `sh -c` or `ssh`.
    if (depth < 3 && word.find_first_of(" \t\n") != std::string_view::npos)
      in_line(word, depth + 1);
  }

 private:
  void add(std::string_view lead, std::string_view value) {
    if (!is_reference(value)) found.push_back({std::string(lead), std::string(value)});
  }

  void add_login(const std::string& lead, std::string_view login, std::string_view program) {
    const std::size_t colon = login.find(':');
    if (program != "curl") {
      add(lead, login);
    } else if (colon != std::string_view::npos) {
      add(login.substr(0, colon + 1), login.substr(colon + 1));
    }
  }

  // NAME=VALUE, "NAME": "VALUE", or a header.
  void after_name(std::string_view name, std::string_view rest, bool to_the_end) {
    const std::string lower = lower_case(name);
    const bool is_header =
        rest.starts_with(':') &&
        (lower == "authorization" || lower == "cookie" || name.find('-') < name.size());
    const bool is_member = rest.starts_with("\":");
    if (!rest.starts_with('=') && !is_header && !is_member) return;
    std::string_view value = rest.substr(is_member ? 2 : 1);
    if (is_header || is_member)
      value.remove_prefix(std::min(value.find_first_not_of(' '), value.size()));
    if (is_member && !value.starts_with('"')) return;
    if (is_member) value.remove_prefix(1);
    if (!to_the_end)
      value =
          value.substr(0, value.find_first_of(is_header || is_member ? "\"'\n" : "\"'\n\t &;,"));
    // Past a scheme, such as Bearer.
    if (lower.ends_with("authorization")) value.remove_prefix(value.find(' ') + 1);
    // Inside a connection string or a query, these are no folder and no signal.
    const bool is_inner =
        !to_the_end && (lower == "pwd" || lower == "sig" || lower.ends_with("signature"));
    if (is_secret(is_inner ? "password" : name, value)) add({name.data(), value.data()}, value);
  }
};

}  // namespace

std::vector<std::string_view> url_passwords(std::string_view text) {
  std::vector<std::string_view> passwords;
  for (std::size_t at = 0; (at = text.find("://", at)) != std::string_view::npos;) {
    at += 3;
    const std::string_view login = text.substr(at, text.find_first_of("/ \t\r\n\"<>", at) - at);
    const std::size_t colon = login.find(':');
    const std::size_t end = login.rfind('@');
    if (end == std::string_view::npos || colon >= end) continue;
    const std::string_view password = login.substr(colon + 1, end - colon - 1);
    if (!is_reference(password)) passwords.push_back(password);
  }
  return passwords;
}

std::vector<Secret> secrets_in_variable(std::string_view name, std::string_view value) {
  // An exported function is code.
  if (name.starts_with("BASH_FUNC_")) return {};
  SecretFinder finder;
  if (is_secret(name, value)) {
    finder.found.push_back({std::string(name) + "=", std::string(value)});
    // A program may print a part: a line of a key, or a token without its scheme.
    for (const std::string_view part : words(value)) {
      if (part.size() >= 12 && part != value) finder.found.push_back({"", std::string(part)});
    }
  }
  finder.in_word(value, 0, false);
  return finder.found;
}

std::vector<Secret> secrets_in_words(const std::vector<std::string>& words) {
  SecretFinder finder;
  finder.in_words(words, 0);
  return finder.found;
}

std::vector<Secret> secrets_in_line(std::string_view shell_line) {
  SecretFinder finder;
  finder.in_line(shell_line, 0);
  return finder.found;
}

}  // namespace assay::base

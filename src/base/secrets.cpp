#include "base/secrets.hpp"

#include <algorithm>
#include <cctype>
#include <cstring>
#include <mutex>
#include <set>

#include "base/secret_finder.hpp"

namespace assay::base {
namespace {

// A shell, JSON and TOML put these into a value, so they count neither in it nor in the text.
bool is_quoting(char letter) { return letter == '\'' || letter == '"' || letter == '\\'; }

bool is_letter_or_digit(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0;
}

std::string unquoted(std::string text) {
  std::erase_if(text, is_quoting);
  return text;
}

struct Needle {
  std::string lead;
  std::string value;
  bool whole_word = false;

  auto operator<=>(const Needle&) const = default;
};

struct KnownSecrets {
  std::mutex mutex;
  std::set<Needle> needles;
};

KnownSecrets& known_secrets() {
  static KnownSecrets known;
  return known;
}

// Moves `at` past `wanted`, if that is what stands there.
bool pass_over(std::string_view text, std::size_t& at, std::string_view wanted) {
  for (const char letter : wanted) {
    while (at < text.size() && is_quoting(text[at])) ++at;
    if (at == text.size() || text[at] != letter) return false;
    ++at;
  }
  return true;
}

// Whether the word or number goes on at `at`, in the direction of `step`.
bool goes_on(std::string_view text, std::size_t at, int step) {
  if (at >= text.size()) return false;
  const std::size_t beyond = at + static_cast<std::size_t>(step);
  return is_letter_or_digit(text[at]) ||
         (text[at] == '.' && beyond < text.size() && text[beyond] >= '0' && text[beyond] <= '9');
}

using Stretch = std::pair<std::size_t, std::size_t>;

void find_needle(std::string_view text, const Needle& needle, std::vector<Stretch>& stretches) {
  // Quoting can come only after the first run of letters.
  const std::string& first = needle.lead.empty() ? needle.value : needle.lead;
  const auto anchor = static_cast<std::size_t>(
      std::find_if_not(first.begin() + 1, first.end(), is_letter_or_digit) - first.begin());
  for (std::size_t from = 0; from < text.size(); ++from) {
    const void* hit = memmem(text.data() + from, text.size() - from, first.data(), anchor);
    if (hit == nullptr) return;
    from = static_cast<std::size_t>(static_cast<const char*>(hit) - text.data());
    std::size_t start = from;
    if (!pass_over(text, start, needle.lead)) continue;
    while (start < text.size() &&
           (is_quoting(text[start]) || (text[start] == ' ' && needle.lead.ends_with(' ')))) {
      ++start;
    }
    std::size_t end = start;
    if (!pass_over(text, end, needle.value)) continue;
    const bool is_inside =
        (needle.lead.empty() && goes_on(text, from - 1, -1)) || goes_on(text, end, 1);
    if (!needle.whole_word || !is_inside) stretches.emplace_back(start, end);
  }
}

}  // namespace

// The more a value is like a word or a number, the more must speak for its being the secret.
void remember(const std::vector<Secret>& secrets) {
  KnownSecrets& known = known_secrets();
  const std::scoped_lock lock(known.mutex);
  for (const Secret& secret : secrets) {
    const std::string value = unquoted(secret.value);
    if (value.empty() || value.find(secret_mark) != std::string::npos) continue;
    const bool is_number = value.find_first_not_of("0123456789.") == std::string::npos;
    const bool is_word = value.find_first_not_of("abcdefghijklmnopqrstuvwxyz") == std::string::npos;
    const std::size_t enough_alone = is_number ? 8 : is_word ? 6 : 5;
    if (value.size() >= enough_alone) {
      known.needles.insert({"", value, is_number || (is_word && value.size() < 12)});
    }
    if (!secret.lead.empty() && (value.size() < enough_alone || is_number || is_word)) {
      known.needles.insert({unquoted(secret.lead), value, true});
    }
  }
}

std::vector<std::string> known_secret_values() {
  KnownSecrets& known = known_secrets();
  const std::scoped_lock lock(known.mutex);
  std::vector<std::string> values;
  for (const Needle& needle : known.needles) {
    if (needle.lead.empty()) values.push_back(needle.value);
  }
  return values;
}

void learn_secrets(const Command& command) {
  for (const std::string_view entry : environment_of(command)) {
    const std::size_t equals = entry.find('=');
    remember(secrets_in_variable(entry.substr(0, equals), entry.substr(equals + 1)));
  }
  remember(secrets_in_words(command.argv));
}

void learn_secrets(std::string_view shell_line) { remember(secrets_in_line(shell_line)); }

std::string masked(std::string_view text) {
  std::vector<Stretch> stretches;
  for (const std::string_view password : url_passwords(text)) {
    const auto start = static_cast<std::size_t>(password.data() - text.data());
    stretches.emplace_back(start, start + password.size());
  }
  {
    KnownSecrets& known = known_secrets();
    const std::scoped_lock lock(known.mutex);
    for (const Needle& needle : known.needles) find_needle(text, needle, stretches);
  }
  std::ranges::sort(stretches);
  std::string result;
  std::size_t done = 0;
  for (const auto& [start, end] : stretches) {
    if (start >= done) result.append(text.substr(done, start - done)).append(secret_mark);
    done = std::max(done, end);
  }
  return result.append(text.substr(done));
}

}  // namespace assay::base

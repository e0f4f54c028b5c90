#include <algorithm>
#include <cctype>

#include "base/secrets.hpp"
#include "base/text.hpp"

namespace assay::base {
namespace {

// Anywhere in a name.
constexpr std::string_view telling_parts =
    "secret password passwd passphrase credential apikey authorization _api_key_ _access_key_ "
    "_private_key_ _license_key_ token_ _sshpass_ _dbpass_";
// As its last word. Alone, PWD, KEY and PAT mean other things.
constexpr std::string_view telling_ends = "pass pwd pw pat key auth cookie cookies creds jwt";
// A name that ends so says something about a secret.
constexpr std::string_view harmless_ends =
    "file files path dir sock url uri endpoint host port name user username type mode method "
    "helper stdin len length size bits bytes count limit budget rate timeout ttl latency time";
// A name that begins so, or has one of these before its last word, is a setting.
constexpr std::string_view setting_starts = "num n max min no use enable disable skip with ask";
constexpr std::string_view other_kinds =
    "sort partition primary foreign shard cache hash index group join lookup search row public "
    "first last single one two multi second render compiler llvm opt forward backward warmup low "
    "high band per eos bos pad unk stop start end";
constexpr std::string_view trivial_values =
    "true false yes no y n on off none null nil auto default all any unset enabled disabled "
    "basic digest munge kerberos ntlm oauth";

bool is_listed(std::string_view word, std::string_view list) {
  return std::ranges::count(words(list), word) > 0;
}

// DB_PASS, --db-pass, db.pass and dbPass all give "db" and "pass".
std::vector<std::string> words_of_name(std::string_view name) {
  std::string spaced;
  unsigned char before = 0;
  for (const unsigned char letter : name) {
    if (std::islower(before) != 0 && std::isupper(letter) != 0) spaced += ' ';
    spaced += std::isalpha(letter) != 0 ? static_cast<char>(std::tolower(letter)) : ' ';
    before = letter;
  }
  const auto parts = words(spaced);
  return {parts.begin(), parts.end()};
}

bool has_telling_part(const std::vector<std::string>& name) {
  const std::string padded = "_" + join(name, "_") + "_";
  return std::ranges::any_of(words(telling_parts), [&](std::string_view part) {
    return padded.find(part) != std::string::npos;
  });
}

// A key in Base64 can begin with a slash too, but its folder does not exist.
bool is_path(std::string_view value) {
  if (value.starts_with("./") || value.starts_with("../") || value.starts_with("~/")) return true;
  if (value.find_first_of("/.") == std::string_view::npos) return false;
  std::error_code ignored;
  const std::size_t second_slash = value.starts_with('/') ? value.find('/', 1) : value.size();
  return std::filesystem::exists(value.substr(0, second_slash), ignored);
}

// Four digits can be a PIN.
bool is_trivial(std::string_view value) {
  const bool only_digits = value.find_first_not_of("0123456789") == std::string_view::npos;
  if (only_digits) return value.size() < 4;
  return value.find_first_not_of("0123456789.,+-") == std::string_view::npos ||
         is_listed(lower_case(value), trivial_values);
}

}  // namespace

bool looks_secret(std::string_view name) {
  const auto parts = words_of_name(name);
  if (parts.empty()) return false;
  const std::string& last = parts.back();
  if (!has_telling_part(parts) && !is_listed(last, telling_ends)) return false;
  if (parts.size() == 1) return last != "pwd" && last != "key" && last != "pat";
  if (is_listed(last, harmless_ends) || is_listed(parts[0], setting_starts)) return false;
  const bool has_other_senses = last == "key" || last == "pass" || last == "token";
  return !has_other_senses || !is_listed(parts[parts.size() - 2], other_kinds);
}

bool is_secret(std::string_view name, std::string_view value) {
  if (!looks_secret(name) || is_trivial(trim(value)) || is_path(value)) return false;
  // PASS=inline and LAYOUT_KEY=rows choose something, and no real key is so plain.
  const auto parts = words_of_name(name);
  const bool is_word =
      value.find_first_not_of("abcdefghijklmnopqrstuvwxyz-_,") == std::string::npos;
  if (parts.back() == "key" && !has_telling_part(parts))
    return value.size() >= 12 || !(is_word || to_number<unsigned>(value));
  return !is_word || parts != std::vector<std::string>{"pass"};
}

}  // namespace assay::base

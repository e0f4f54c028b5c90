#include "collectives/client/censor.hpp"

#include <algorithm>
#include <cctype>

#include "base/text.hpp"

namespace assay::client {
namespace {

constexpr std::size_t most_words = 40;

bool is_ordinary(std::string_view word) {
  const auto is_digit = [](unsigned char letter) { return std::isdigit(letter) != 0; };
  const auto is_lower = [](unsigned char letter) { return std::islower(letter) != 0; };
  if (std::ranges::all_of(word, is_digit)) return word.size() <= 4;
  return word.size() <= 14 && std::isalpha(static_cast<unsigned char>(word[0])) != 0 &&
         std::ranges::all_of(word.substr(1), is_lower);
}

bool overlaps(const std::string& word, const std::string& secret) {
  const auto pieces = base::words(secret);
  return std::ranges::any_of(pieces, [&](std::string_view piece) {
    return word.find(piece) != std::string::npos ||
           (word.size() >= 4 && piece.find(word) != std::string_view::npos);
  });
}

bool may_show(std::string_view word, const std::vector<std::string>& secrets) {
  constexpr std::string_view punctuation = "()'\",.:;";
  const std::size_t first = word.find_first_not_of(punctuation);
  if (first == std::string_view::npos) return false;
  const auto bare = word.substr(first, word.find_last_not_of(punctuation) + 1 - first);
  if (!is_ordinary(bare) || word.size() > bare.size() + 3) return false;
  return std::ranges::none_of(secrets, [&](const std::string& secret) {
    const std::string lower = base::lower_case(secret);
    return overlaps(base::lower_case(word), lower) || overlaps(base::lower_case(bare), lower);
  });
}

}  // namespace

std::string censored(std::string_view text, const std::vector<std::string>& secrets) {
  std::vector<std::string> shown;
  for (const std::string_view word : base::words(text.substr(0, 1 << 16))) {
    if (shown.size() == most_words) break;
    if (may_show(word, secrets)) {
      shown.emplace_back(word);
    } else if (shown.empty() || shown.back() != "...") {
      shown.emplace_back("...");
    }
  }
  return base::join(shown, " ");
}

}  // namespace assay::client

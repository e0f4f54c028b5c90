// Most changes of bytes only break the syntax of JSON or TOML. So every other mutation keeps it: a
// number or a string becomes an extreme one, or a line is dropped or repeated.
#include <algorithm>
#include <array>
#include <cstdint>
#include <random>
#include <string>
#include <string_view>

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t room);

namespace {

void change_number(std::string& text, std::size_t from, std::size_t choice) {
  constexpr std::array extremes{"0",
                                "0",
                                "1",
                                "2",
                                "3",
                                "-1",
                                "0.5",
                                "1e308",
                                "-1e308",
                                "5e-324",
                                "2147483647",
                                "2147483646",
                                "4294967296",
                                "9223372036854775807",
                                "18446744073709551615"};
  constexpr std::string_view numerals = "0123456789.";
  const std::size_t digit = text.find_first_of(numerals, from);
  if (digit == std::string::npos) return;
  const std::size_t begin = text.find_last_not_of(numerals, digit) + 1;
  text.replace(begin, text.find_first_not_of(numerals, digit) - begin,
               extremes.at(choice % extremes.size()));
}

void empty_next(std::string& text, std::size_t from, std::string_view opening, char closing) {
  const std::size_t open = text.find(opening, from);
  if (open == std::string::npos) return;
  const std::size_t begin = open + opening.size();
  text.erase(begin, text.find(closing, begin) - begin);
}

void change_line(std::string& text, std::size_t from, bool repeat) {
  const std::size_t begin = text.find('\n', from);
  if (begin == std::string::npos) return;
  const std::string line = text.substr(begin, text.find('\n', begin + 1) - begin);
  text.replace(begin, line.size(), repeat ? line + line : "");
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size,
                                               std::size_t room, unsigned seed) {
  std::mt19937 random(seed);
  if (size < 2 || random() % 2 == 0) return LLVMFuzzerMutate(data, size, room);
  std::string text(data, data + size);
  const std::size_t from = random() % size;
  const std::size_t kind = random() % 10;
  if (kind < 6) change_number(text, from, random());
  if (kind == 6) empty_next(text, from, ":\"", '"');
  if (kind == 7) empty_next(text, from, "[", ']');
  if (kind > 7) change_line(text, from, kind == 8);
  if (text.size() > room || std::equal(text.begin(), text.end(), data, data + size)) {
    return LLVMFuzzerMutate(data, size, room);
  }
  std::ranges::copy(text, data);
  return text.size();
}

#include "readers/number.hpp"

#include <algorithm>
#include <array>

#include "base/text.hpp"

namespace assay::readers {
namespace {

// Takes a number's parts from the front of its text and writes them as from_chars wants them.
struct NumberText {
  std::string_view rest;
  std::string plain;

  bool skip(std::string_view prefix) {
    if (!rest.starts_with(prefix)) return false;
    rest.remove_prefix(prefix.size());
    return true;
  }

  std::size_t take_digits() {
    std::size_t count = 0;
    while (count < rest.size() && is_digit(rest[count])) ++count;
    plain += rest.substr(0, count);
    rest.remove_prefix(count);
    return count;
  }

  bool take_sign() {
    if (!skip("-") && !skip("\u2212")) return skip("+");
    plain += '-';
    return true;
  }

  bool take_whole_part(char decimal_mark) {
    const bool leading_zero = rest.starts_with('0');
    const std::size_t first = take_digits();
    const std::array<std::string_view, 8> marks{
        decimal_mark == '.' ? "," : ".", "'", "_", " ", "\u00a0", "\u2009", "\u202f", "\u2019"};
    for (const std::string_view mark : marks) {
      if (!rest.starts_with(mark)) continue;
      if (first == 0 || first > 3 || leading_zero) return false;
      while (skip(mark)) {
        if (take_digits() != 3) return false;
      }
      break;
    }
    return true;
  }
};

}  // namespace

std::optional<double> read_number(std::string_view text, char decimal_mark) {
  NumberText number{text};
  number.take_sign();
  if (!number.take_whole_part(decimal_mark)) return std::nullopt;
  const bool fraction = number.skip({&decimal_mark, 1});
  if (fraction) {
    number.plain += '.';
    number.take_digits();
  }
  const bool fortran = number.skip("D") || number.skip("d");
  if (fortran || number.skip("E") || number.skip("e")) {
    number.plain += 'e';
    // In `1d12` the letter is as likely to mean days.
    if (!number.take_sign() && fortran && !fraction) return std::nullopt;
    number.take_digits();
  }
  return number.rest.empty() ? base::to_number<double>(number.plain) : std::nullopt;
}

std::optional<Fault> check_sample(double value, std::string_view text) {
  // Within these bounds no sum or ratio of samples overflows.
  if (value >= 1e-150 && value <= 1e150) return std::nullopt;
  const std::string quoted = "'" + excerpt(text) + "'";
  if (value == 0) {
    return Fault{quoted + " is zero, and a ratio needs values above zero",
                 "print more digits, or measure more work"};
  }
  if (value < 0) {
    return Fault{quoted + " is negative, and a ratio needs values above zero",
                 "measure a quantity that is positive, such as a time or a rate"};
  }
  return Fault{quoted + " is outside the range of 1e-150 to 1e150",
               "check that the program computed this value"};
}

std::string excerpt(std::string_view bytes, std::size_t limit) {
  limit = std::min(limit, bytes.find('\n'));
  if (bytes.size() <= limit) return base::printable(bytes);
  return base::printable(bytes.substr(0, limit)) + "...";
}

}  // namespace assay::readers

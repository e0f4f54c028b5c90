#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace assay::readers {

/// Why some text gives no sample.
struct Fault {
  std::string cause;
  std::string fix;
};

inline bool is_digit(char byte) { return byte >= '0' && byte <= '9'; }
inline bool is_letter(char byte) {
  return (byte >= 'a' && byte <= 'z') || (byte >= 'A' && byte <= 'Z');
}

/// All of `text` as a finite number: a sign, digits that may be in groups of three, a fraction
/// after `decimal_mark` ('.' or ','), and an exponent after E or Fortran's D.
std::optional<double> read_number(std::string_view text, char decimal_mark = '.');

/// Why `value`, printed as `text`, cannot be a sample, if it cannot.
std::optional<Fault> check_sample(double value, std::string_view text);

/// For a message: printable, and shortened to one line of about `limit` bytes.
std::string excerpt(std::string_view bytes, std::size_t limit = 40);

}  // namespace assay::readers

#pragma once

#include <cstddef>
#include <functional>
#include <string_view>

// A pattern may capture only a part of what a program printed. These find the whole of it.
namespace assay::readers {

/// The bytes [begin, end) of a line.
struct Span {
  std::size_t begin = 0;
  std::size_t end = 0;

  std::string_view of(std::string_view line) const { return line.substr(begin, end - begin); }
  bool operator==(const Span&) const = default;
};

/// Whether the pattern asks for the byte at this place by name, as `,` does and `.` does not.
using Spelled = std::function<bool(std::size_t place)>;

/// `capture` with all that belongs to the same number, and without a sentence's punctuation.
/// Where the end is in doubt it takes more, so that the result fails to convert.
Span whole_number(std::string_view line, Span capture, const Spelled& spelled);

/// `capture` with the letters and slashes around it.
Span whole_unit(std::string_view line, Span capture, Span number);

}  // namespace assay::readers

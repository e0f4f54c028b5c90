#pragma once

#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

namespace assay::proctable {

#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
inline constexpr int most_ranks = 1 << 12;  // or a fuzzer spends its time on large, valid tables
#else
inline constexpr int most_ranks = 1 << 23;
#endif
inline constexpr int most_nodes = 1 << 18;
inline constexpr std::size_t longest_host = 255;  ///< as the compact form escapes it
inline constexpr std::size_t longest_executable = 4096;
inline constexpr std::size_t most_name_bytes = std::size_t{16} << 20;
inline constexpr std::size_t most_text_bytes = std::size_t{512} << 20;

/// What is wrong with a table. The public functions turn it into an Error that names the source.
struct Fault : std::runtime_error {
  explicit Fault(const std::string& cause, std::string how_to_fix = "")
      : std::runtime_error(cause), fix(std::move(how_to_fix)) {}
  std::string fix;
};

[[noreturn]] void throw_outside(std::string_view what, std::int64_t value, int least, int most);

/// Throws a Fault unless `value` is from `least` to `most`. Inline, since it runs for every rank.
inline int within(std::string_view what, std::int64_t value, int least, int most) {
  if (value < least || value > most) throw_outside(what, value, least, most);
  return static_cast<int>(value);
}

/// The start of a user's text, in quotes and fit for a message.
std::string excerpt(std::string_view text);

}  // namespace assay::proctable

#pragma once

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <initializer_list>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.hpp"
#include "support/temp_dir.hpp"

// Several parsers in one fuzz target. An input's first byte is the letter of its parser.
namespace assay::fuzz {

struct Parser {
  char letter;
  const char* name;
  /// Whether it took the text. It may refuse with a base::Error; any other exception is a finding.
  bool (*takes)(const std::string& text);
  unsigned long tried = 0;
  unsigned long taken = 0;
};

inline void require(bool holds, const char* property) {
  if (!holds) throw std::logic_error(std::string("it does not hold that ") + property);
}

/// For a step that must not even refuse, such as reading back what was just written.
template <typename Action>
auto surely(const Action& action) {
  try {
    return action();
  } catch (const base::Error& error) {
    throw std::logic_error(std::string("refused: ") + error.what());
  }
}

/// For the parsers that read files.
inline const test::TempDir& scratch() {
  static const test::TempDir folder(std::filesystem::is_directory("/dev/shm")
                                        ? "/dev/shm"
                                        : std::filesystem::temp_directory_path());
  return folder;
}

class Parsers {
 public:
  Parsers(std::initializer_list<Parser> parsers) : parsers_(parsers) {}
  Parsers(const Parsers&) = delete;
  Parsers& operator=(const Parsers&) = delete;

  /// A replay fails if a parser took none of the seeds: it would hardly get past its first check.
  ~Parsers() {
    [[maybe_unused]] bool all_seeded = true;
    for (const Parser& parser : parsers_) {
      std::printf("%c %s: took %lu of %lu\n", parser.letter, parser.name, parser.taken,
                  parser.tried);
      all_seeded = all_seeded && parser.taken > 0;
    }
    std::fflush(stdout);
#ifndef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
    if (!all_seeded) std::_Exit(1);
#endif
  }

  int run(const std::uint8_t* data, std::size_t size) {
    for (Parser& parser : parsers_) {
      if (size == 0 || parser.letter != static_cast<char>(data[0])) continue;
      ++parser.tried;
      try {
        if (parser.takes({data + 1, data + size})) ++parser.taken;
      } catch (const base::Error& error) {
        require(*error.what() != '\0', "a refusal has a message");
      }
    }
    return 0;
  }

 private:
  std::vector<Parser> parsers_;
};

}  // namespace assay::fuzz

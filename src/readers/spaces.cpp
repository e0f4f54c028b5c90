#include "readers/spaces.hpp"

#include <algorithm>
#include <utility>

#include "readers/number.hpp"

namespace assay::readers {

bool has_hard_space(std::string_view text) {
  return std::ranges::any_of(hard_spaces, [&](std::string_view space) {
    return text.find(space) != std::string_view::npos;
  });
}

bool has_hard_space_between_digits(std::string_view text) {
  return std::ranges::any_of(hard_spaces, [&](std::string_view space) {
    for (std::size_t at = 0; (at = text.find(space, at + 1)) != std::string_view::npos;) {
      const std::size_t after = at + space.size();
      if (is_digit(text[at - 1]) && after < text.size() && is_digit(text[after])) return true;
    }
    return false;
  });
}

std::string with_plain_spaces(std::string text) {
  for (const std::string_view space : hard_spaces) {
    std::string plain;
    std::size_t from = 0;
    for (std::size_t at = 0; (at = text.find(space, from)) != std::string::npos;) {
      plain.append(text, from, at - from) += ' ';
      from = at + space.size();
    }
    if (from > 0) text = std::move(plain.append(text, from));
  }
  return text;
}

}  // namespace assay::readers

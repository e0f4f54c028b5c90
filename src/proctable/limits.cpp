#include "proctable/limits.hpp"

#include <fmt/format.h>

#include "base/text.hpp"

namespace assay::proctable {

void throw_outside(std::string_view what, std::int64_t value, int least, int most) {
  throw Fault(fmt::format("{} is {}, outside the limits of {} to {}", what, value, least, most));
}

std::string excerpt(std::string_view text) {
  constexpr std::size_t longest = 60;
  return "'" + base::printable(text.substr(0, longest)) + (text.size() > longest ? "…'" : "'");
}

}  // namespace assay::proctable

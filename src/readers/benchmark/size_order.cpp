#include "readers/benchmark/size_order.hpp"

#include <bit>
#include <cstddef>
#include <utility>

#include "base/text.hpp"
#include "readers/benchmark/rules.hpp"

namespace assay::readers::benchmark {

void SizeOrder::take_stray(std::uint64_t line, std::string_view text) {
  constexpr std::size_t most_kept = 100;
  constexpr std::size_t longest_kept = 200;
  if (strays_.size() == most_kept) strays_.erase(strays_.begin());
  strays_.push_back({line, std::string(text.substr(0, longest_kept))});
}

std::optional<SizeOrder::Stray> SizeOrder::take_row(std::uint64_t size, std::string_view cell) {
  const bool is_a_tail = size < last_ || (cell.size() > 1 && cell[0] == '0');
  if (is_a_tail && !strays_.empty()) return strays_.back();
  for (const Stray& stray : strays_before_last_) {
    if (tore_last(stray.text, size)) return stray;
  }
  if (auto lost = lost_before(size)) return lost;
  seen_.insert(size);
  strays_before_last_ = std::exchange(strays_, {});
  last_ = size;
  last_cell_ = cell;
  return std::nullopt;
}

std::optional<SizeOrder::Stray> SizeOrder::end_table() {
  auto lost = lost_before(UINT64_MAX);
  last_ = 0;
  last_cell_.clear();
  strays_.clear();
  strays_before_last_.clear();
  return lost;
}

std::optional<SizeOrder::Stray> SizeOrder::lost_before(std::uint64_t next) const {
  static const Regex start(R"(^(\d+)(\s\s|\t)?)");
  static const Regex count(R"(^\d+ (?:(?:more|total) )?(?:process|rank|task|node|thread))");
  for (const Stray& stray : strays_) {
    const auto found = start.find(stray.text);
    const auto size = base::to_number<std::uint64_t>(found.at(1));
    if (!size || *size >= next || (*size <= last_ && !last_cell_.empty())) continue;
    const bool is_aligned = !found[2].empty();
    const bool is_a_word = after(found[1], stray.text).starts_with(' ');
    const bool is_usual = std::has_single_bit(*size) || seen_.contains(*size);
    if (is_aligned || (is_a_word && is_usual && !count.is_in(stray.text))) return stray;
  }
  return std::nullopt;
}

// Whether the last size leads to `next` better with the stray line's digits before it.
bool SizeOrder::tore_last(const std::string& stray, std::uint64_t next) const {
  constexpr std::uint64_t largest_usual_step = 16;
  const std::string digits = stray.substr(0, stray.find_first_not_of("0123456789"));
  // Open MPI's "3 more processes have sent..." starts with a number of its own.
  if (stray.substr(digits.size()).starts_with(' ')) return false;
  const auto whole = base::to_number<std::uint64_t>(digits + last_cell_);
  if (!whole || digits[0] == '0' || *whole >= next) return false;
  // Any size may follow zero.
  if (last_ == 0) return next % *whole == 0;
  return next % last_ != 0 || next / last_ > largest_usual_step;
}

}  // namespace assay::readers::benchmark

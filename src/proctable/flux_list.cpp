#include "proctable/flux_list.hpp"

#include <cstdlib>
#include <limits>
#include <utility>

#include "proctable/limits.hpp"

namespace assay::proctable {
namespace {

constexpr int largest_int = std::numeric_limits<int>::max();

}  // namespace

void FluxList::add(int delta, int span, int repeat) {
  within("a repeat count", repeat, 0, most_ranks);
  const auto count = (std::int64_t{std::abs(span)} + 1) * (repeat + 1);
  size_ = within("the number of ranks", size_ + count, 1, most_ranks);
  entries_.push_back({delta, span, repeat, prefix_, std::exchange(restarts_, false)});
}

// `depth` is 0 for the list of integers itself.
void FluxList::take_number(const JsonEvent& event, int depth) {
  using Kind = JsonEvent::Kind;
  const bool bracket =
      (event.kind == Kind::list && depth < 2) || (event.kind == Kind::end && depth == 0);
  if (event.kind == Kind::integer && depth > 0 && pending_.size() < 3) {
    const int number = within("a number", event.integer, -largest_int, largest_int);
    if (depth == 1) add(number, 0, 0);
    if (depth == 2) pending_.push_back(number);
  } else if (event.kind == Kind::end && depth == 1 && pending_.size() >= 2) {
    add(pending_[0], pending_[1], pending_.size() == 3 ? pending_[2] : 0);
    pending_.clear();
  } else if (!bracket) {
    throw Fault("it is not a list of DELTA, [DELTA,SPAN] or [DELTA,SPAN,REPEAT]");
  }
}

void FluxList::take(const JsonEvent& event) {
  using Kind = JsonEvent::Kind;
  const bool bracket = event.kind == Kind::list || event.kind == Kind::end;
  if (!of_names_) {
    take_number(event, event.depth);
  } else if (event.kind == Kind::text && event.depth > 0 && prefix_ < 0) {
    prefix_ = prefixes_.number_of(event.text);
    restarts_ = true;
    if (event.depth > 1) return;
    add(-1, 0, 0);
    prefix_ = -1;
  } else if (event.depth >= 2 && prefix_ >= 0) {
    take_number(event, event.depth - 2);
  } else if (event.depth < 2 && bracket) {
    prefix_ = -1;
  } else {
    throw Fault("it is not a list of NAME or [PREFIX,SUFFIXES]");
  }
}

FluxList::Item FluxList::next() {
  const Entry& entry = entries_[entry_];
  std::int64_t value = entry.restarts && round_ == 0 && place_ == 0 ? 0 : value_;
  if (place_ == 0) value += entry.delta;
  if (place_ > 0 && entry.span > 0) ++value;
  value_ = within("a number", value, of_names_ ? -1 : 0, largest_int);
  const Item item{value_, place_, entry.span > 0, entry.prefix};
  if (place_++ == std::abs(entry.span)) {
    place_ = 0;
    if (round_++ == entry.repeat) {
      round_ = 0;
      ++entry_;
    }
  }
  return item;
}

std::string FluxList::name_of(const Item& item) const {
  const std::string& prefix = prefixes_.all()[static_cast<std::size_t>(item.prefix)];
  return item.value < 0 ? prefix : prefix + std::to_string(item.value);
}

}  // namespace assay::proctable

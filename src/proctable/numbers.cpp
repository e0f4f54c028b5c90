#include "proctable/numbers.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include <fmt/format.h>

#include "base/text.hpp"
#include "proctable/limits.hpp"

namespace assay::proctable {
namespace {

constexpr std::string_view base64_digits =
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";

constexpr auto digit_of_letter = [] {
  std::array<std::uint8_t, 256> digits{};
  for (std::size_t letter = 0; letter < digits.size(); ++letter)
    digits[letter] = static_cast<std::uint8_t>(base64_digits.find(static_cast<char>(letter)));
  return digits;
}();

struct Stretch {
  int count;
  std::int64_t least;
  std::int64_t most;

  unsigned width() const {
    return static_cast<unsigned>(std::bit_width(static_cast<std::uint64_t>(most - least)));
  }
  std::int64_t bits() const { return std::int64_t{count} * width(); }
};

// Long runs whole and the rest in short pieces, so that an outlier widens few of its neighbours.
std::vector<Stretch> pieces_of(const std::vector<int>& values) {
  constexpr std::ptrdiff_t piece = 16;
  std::vector<Stretch> pieces;
  for (auto at = values.begin(); at != values.end();) {
    const auto run_end = std::find_if(at, values.end(), [&](int value) { return value != *at; });
    const auto end = std::max(run_end, at + std::min(piece, values.end() - at));
    const auto [least, most] = std::minmax_element(at, end);
    pieces.push_back({static_cast<int>(end - at), *least, *most});
    at = end;
  }
  return pieces;
}

// Joins neighbours wherever that adds at most `allowance` bits.
std::vector<Stretch> joined(const std::vector<Stretch>& pieces, int allowance) {
  std::vector<Stretch> result;
  for (Stretch next : pieces) {
    for (; !result.empty(); result.pop_back()) {
      const Stretch& last = result.back();
      const Stretch both{last.count + next.count, std::min(last.least, next.least),
                         std::max(last.most, next.most)};
      if (both.bits() > last.bits() + next.bits() + allowance) break;
      next = both;
    }
    result.push_back(next);
  }
  return result;
}

std::size_t digits_for(int count, unsigned width) {
  return (static_cast<std::size_t>(count) * width + Numbers::digit_bits - 1) / Numbers::digit_bits;
}

}  // namespace

Numbers::Numbers(const std::vector<int>& values) {
  constexpr int header_bits = 60;
  int begin = 0;
  for (const Stretch& stretch : joined(joined(pieces_of(values), 0), header_bits)) {
    const unsigned width = stretch.width();
    segments_.push_back(
        {begin, stretch.count, static_cast<int>(stretch.least), width, digits_.size()});
    std::uint64_t pending = 0;
    unsigned bits = 0;
    for (int i = begin; width > 0 && i < begin + stretch.count; ++i) {
      pending = pending << width |
                static_cast<std::uint64_t>(values[static_cast<std::size_t>(i)] - stretch.least);
      for (bits += width; bits >= digit_bits; bits -= digit_bits)
        digits_.push_back(static_cast<std::uint8_t>(pending >> (bits - digit_bits) & 63U));
    }
    if (bits > 0)
      digits_.push_back(static_cast<std::uint8_t>(pending << (digit_bits - bits) & 63U));
    begin += stretch.count;
  }
}

Numbers Numbers::parse(std::string_view text, int count) {
  Numbers numbers;
  int begin = 0;
  for (bool more = !text.empty(); more;) {
    const std::string_view item = text.substr(0, text.find(','));
    more = item.size() < text.size();
    text.remove_prefix(item.size() + (more ? 1 : 0));
    const auto malformed = [&] { return Fault(excerpt(item) + " is not a segment of numbers"); };
    const auto colons = std::ranges::count(item, ':');
    if (colons != 1 && colons != 3) throw malformed();
    const auto fields = base::split(item, ':');
    const bool packed = colons == 3;
    const auto length = base::to_number<int>(fields[0]);
    const auto least = base::to_number<int>(fields[1]);
    const auto width = base::to_number<unsigned>(packed ? fields[2] : "0");
    if (!length || *length < 1 || !least || !width || *width > 32) throw malformed();
    if (*length > count - begin) throw Fault(fmt::format("there are over {} numbers", count));
    const std::string_view data = packed ? fields[3] : "";
    if (data.size() != digits_for(*length, *width)) throw malformed();
    numbers.segments_.push_back({begin, *length, *least, *width, numbers.digits_.size()});
    for (const char letter : data) {
      const std::uint8_t digit = digit_of_letter[static_cast<unsigned char>(letter)];
      if (digit >= base64_digits.size()) throw malformed();
      numbers.digits_.push_back(digit);
    }
    begin += *length;
  }
  if (begin != count) throw Fault(fmt::format("there are {} numbers, not {}", begin, count));
  return numbers;
}

std::size_t Numbers::segment_of(int index) const {
  const auto after = std::ranges::upper_bound(segments_, index, {}, &Segment::begin);
  return static_cast<std::size_t>(after - segments_.begin()) - 1;
}

std::int64_t Numbers::at(int index) const { return Reader(*this, index).next(); }

std::int64_t Numbers::sum(int begin, int end) const {
  std::int64_t total = 0;
  while (begin < end) {
    const Segment& segment = segments_[segment_of(begin)];
    const int stop = std::min(end, segment.begin + segment.count);
    if (segment.width == 0) {
      total += std::int64_t{segment.base} * (stop - begin);
    } else {
      Reader reader(*this, begin);
      for (int i = begin; i < stop; ++i) total += reader.next();
    }
    begin = stop;
  }
  return total;
}

Numbers::Bounds Numbers::bounds() const {
  if (segments_.empty()) return {};
  Bounds bounds{segments_[0].base, segments_[0].base};
  for (const Segment& segment : segments_) {
    bounds.least = std::min<std::int64_t>(bounds.least, segment.base);
    bounds.most = std::max(bounds.most, segment.base + (std::int64_t{1} << segment.width) - 1);
  }
  return bounds;
}

Numbers::Reader::Reader(const Numbers& numbers, int from) : numbers_(&numbers) {
  if (from == 0) return;
  const std::size_t index = numbers.segment_of(from);
  enter(index, from - numbers.segments_[index].begin);
}

void Numbers::Reader::enter(std::size_t index, int offset) {
  const Segment& segment = numbers_->segments_[index];
  next_segment_ = index + 1;
  base_ = segment.base;
  width_ = segment.width;
  left_ = segment.count - offset;
  const std::size_t skipped = static_cast<std::size_t>(offset) * width_;
  digit_ = numbers_->digits_.data() + segment.first_digit + skipped / digit_bits;
  bits_ = (digit_bits - skipped % digit_bits) % digit_bits;
  if (bits_ > 0) pending_ = *digit_++;
}

std::string Numbers::to_string() const {
  std::string text;
  for (const Segment& segment : segments_) {
    text += fmt::format("{}{}:{}", text.empty() ? "" : ",", segment.count, segment.base);
    if (segment.width > 0) text += fmt::format(":{}:", segment.width);
    for (std::size_t i = 0; i < digits_for(segment.count, segment.width); ++i)
      text += base64_digits[digits_[segment.first_digit + i]];
  }
  return text;
}

}  // namespace assay::proctable

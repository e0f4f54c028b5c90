#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace assay::proctable {

/// A list of integers, kept as runs and bit-packed stretches, and read without unpacking.
class Numbers {
 public:
  static constexpr unsigned digit_bits = 6;

  Numbers() = default;
  explicit Numbers(const std::vector<int>& values);
  /// Throws a Fault unless `text` holds exactly `count` numbers.
  static Numbers parse(std::string_view text, int count);

  std::int64_t at(int index) const;
  std::int64_t sum(int begin, int end) const;
  std::string to_string() const;

  struct Bounds {
    std::int64_t least = 0;
    std::int64_t most = 0;
  };
  /// Not tight, since no number is read.
  Bounds bounds() const;

  /// Reads in order, with no search.
  class Reader {
   public:
    explicit Reader(const Numbers& numbers, int from = 0);
    std::int64_t next() {
      if (left_ == 0) enter(next_segment_, 0);
      --left_;
      if (width_ == 0) return base_;
      for (; bits_ < width_; bits_ += digit_bits) pending_ = pending_ << digit_bits | *digit_++;
      bits_ -= width_;
      const std::uint64_t mask = (std::uint64_t{1} << width_) - 1;
      return base_ + static_cast<std::int64_t>(pending_ >> bits_ & mask);
    }

   private:
    void enter(std::size_t index, int offset);

    const Numbers* numbers_;
    std::size_t next_segment_ = 0;
    const std::uint8_t* digit_ = nullptr;
    std::uint64_t pending_ = 0;  // its lowest `bits_` are unread
    unsigned bits_ = 0;
    unsigned width_ = 0;
    int base_ = 0;
    int left_ = 0;
  };

 private:
  struct Segment {
    int begin = 0;
    int count = 0;
    int base = 0;
    unsigned width = 0;
    std::size_t first_digit = 0;
  };
  std::size_t segment_of(int index) const;

  std::vector<Segment> segments_;
  std::vector<std::uint8_t> digits_;  // six bits each
};

}  // namespace assay::proctable

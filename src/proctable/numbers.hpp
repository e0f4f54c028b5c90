#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace assay::proctable {

/// A list of integers, kept as runs and bit-packed stretches, and read without unpacking.
class Numbers {
 public:
  Numbers() = default;
  explicit Numbers(const std::vector<int>& values);
  /// Throws a Fault unless `text` holds exactly `count` numbers.
  static Numbers parse(std::string_view text, int count);

  std::int64_t at(int index) const;
  std::int64_t sum(int begin, int end) const;
  std::string to_string() const;

  /// Reads in order, with no search.
  class Reader {
   public:
    explicit Reader(const Numbers& numbers, int from = 0);
    std::int64_t next();

   private:
    const Numbers* numbers_;
    std::size_t segment_ = 0;
    int offset_ = 0;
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
  std::int64_t value(const Segment& segment, int offset) const;

  std::vector<Segment> segments_;
  std::vector<std::uint8_t> digits_;  // six bits each
};

}  // namespace assay::proctable

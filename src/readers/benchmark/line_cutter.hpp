#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <utility>

namespace assay::readers::benchmark {

/// Cuts pieces of output into lines, without colours, known prefixes or no-break spaces. A carriage
/// return ends a line too, but only a line feed counts.
class LineCutter {
 public:
  using Take = std::function<void(std::uint64_t number, std::string_view line)>;
  explicit LineCutter(Take take) : take_(std::move(take)) {}

  void feed(std::string_view piece);
  void finish();

 private:
  void cut_middle();

  Take take_;
  std::string line_;
  bool is_cut_ = false;
  std::uint64_t number_ = 1;
};

}  // namespace assay::readers::benchmark

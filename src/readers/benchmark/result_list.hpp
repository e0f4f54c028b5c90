#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <utility>

#include <nlohmann/json.hpp>

#include "readers/benchmark/sheet.hpp"

namespace assay::readers::benchmark {

/// Takes JSON lists of results apart, one result at a time, so that other output may lie around and
/// between them. What is left of a result that such output tore is reported.
class ResultList {
 public:
  struct Visitor {
    std::function<void(const nlohmann::json& result)> result;
    std::function<void()> boundary = [] {};  ///< a list starts or ends
  };

  /// A list opens at the first `[` from a match of `start` on. `member` is a part of every result.
  ResultList(Regex start, Regex member, Sheet& sheet, Visitor visitor)
      : start_(std::move(start)),
        member_(std::move(member)),
        sheet_(sheet),
        visitor_(std::move(visitor)) {}

  /// Whether the line was part of a list.
  bool take(std::string_view line);
  void finish();

 private:
  enum class Place : std::uint8_t { outside, before_list, in_list };

  std::string_view take_within_list(std::string_view text);
  void take_byte_of_result(char byte);
  void take_result(const std::string& text);

  Regex start_;
  Regex member_;
  Sheet& sheet_;
  Visitor visitor_;
  Place place_ = Place::outside;
  std::string result_;
  std::size_t depth_ = 0;
  bool in_string_ = false;
  bool escaped_ = false;
};

/// The member that `path` names, as in "stats/mean"; null if there is none.
const nlohmann::json& member_at(const nlohmann::json& value, std::string_view path);
/// A string without its quotes, nothing for null, 1 for 1.0, and any other value as JSON.
std::string text_of(const nlohmann::json& value);
std::string text_at(const nlohmann::json& value, std::string_view path);

}  // namespace assay::readers::benchmark

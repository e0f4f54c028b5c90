#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "readers/token.hpp"

namespace re2 {
class RE2;
}

namespace assay::readers {

struct Match {
  Span whole;
  std::optional<Span> number;  ///< group 1
  std::optional<Span> unit;    ///< group 2
};

/// A user's regular expression, which matches bytes within one line, in linear time.
class Pattern {
 public:
  /// `owner` names the pattern in the usage error of one that does not compile.
  Pattern(const std::string& regex, const std::string& owner);

  int groups() const;

  /// The first match in `line` that starts at `from` or later.
  std::optional<Match> find(std::string_view line, std::size_t from) const;

  /// The next of `lines` that may match, from the line that starts at `from`. None is empty.
  std::optional<Span> next_line(std::string_view lines, std::size_t from) const;

  /// Every group of the match that `find` gives, group 1 first; absent where one took no part.
  std::vector<std::optional<Span>> captures(std::string_view line, std::size_t from) const;

  /// Whether a group of `match` depends on the byte at `place` being just that byte.
  bool spells(std::string_view line, const Match& match, std::size_t place,
              std::size_t group = 1) const;

 private:
  std::shared_ptr<const re2::RE2> regex_;
  bool can_skip_ = false;
};

struct NamedPattern {
  std::string name;
  Pattern pattern;
  bool any_sign = false;  ///< as in `MetricPattern`
};

}  // namespace assay::readers

#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "readers/token.hpp"
#include "readers/unit.hpp"

namespace assay::readers {

/// Finds the unit of a number whose pattern captured none. It remembers the words that it has met,
/// since a run may print the same one millions of times.
class UnitFinder {
 public:
  /// The unit after the number, as in `900 ms`, or else in its label, as in `time (ms): 900`.
  /// Empty if there is none.
  std::string beside(std::string_view line, Span number);
  const Unit& read(std::string_view printed);

 private:
  bool is_unit(std::string_view word);
  std::string after(std::string_view rest, std::string_view label);
  bool names_the_next(const std::string& unit, std::string_view next, std::string_view rest,
                      std::string_view label);
  std::string before(std::string_view label);

  std::map<std::string, bool, std::less<>> words_;
  std::map<std::string, std::string, std::less<>> labels_;
  std::map<std::string, Unit, std::less<>> units_;
};

/// Whether `rest`, which follows a number, makes it the first part of a time like `2 min 30 s`.
bool continues_a_duration(std::string_view rest);

}  // namespace assay::readers

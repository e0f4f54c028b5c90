#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <variant>

// Every function here throws a usage error that starts with `origin`.
namespace assay::base {

using Term = std::variant<std::int64_t, std::string>;
using Lookup = std::function<Term(const std::string& name)>;

/// A number if `text` is one as it would be printed, so that "007" stays text.
Term term_of(const std::string& text);
std::string text_of(const Term& term);

Term evaluate(std::string_view expression, const std::string& origin, const Lookup& lookup);
std::int64_t evaluate_integer(std::string_view expression, const std::string& origin,
                              const Lookup& lookup);
/// `text` with each {{expression}} replaced by its value.
std::string fill_template(std::string_view text, const std::string& origin, const Lookup& lookup);

/// These check the syntax alone.
std::set<std::string> names_in_expression(std::string_view expression, const std::string& origin);
std::set<std::string> names_in_template(std::string_view text, const std::string& origin);

bool is_name(std::string_view word);

/// One of + - * / % ^ and the comparisons. Nothing if no 64-bit integer is the answer.
std::optional<std::int64_t> calculate(std::int64_t left, std::string_view sign, std::int64_t right);

/// The integer nearest to the root, exactly. `value` is at least 0, and `degree` from 1 to 63.
std::int64_t nearest_root(std::int64_t value, int degree);

}  // namespace assay::base

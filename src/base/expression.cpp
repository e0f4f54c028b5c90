#include "base/expression.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include <fmt/format.h>

#include "base/error.hpp"
#include "base/text.hpp"

namespace assay::base {
namespace {

constexpr int deepest_expression = 32;
constexpr std::size_t longest_filled_text = std::size_t{1} << 20;
constexpr std::string_view name_characters =
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789";

struct Infix {
  std::string_view sign;
  int strength;
};
constexpr int power_strength = 7;
// A sign stands before those that it starts with.
constexpr std::array infixes{Infix{"||", 1}, Infix{"&&", 2},
                             Infix{"==", 3}, Infix{"!=", 3},
                             Infix{"<=", 4}, Infix{">=", 4},
                             Infix{"<", 4},  Infix{">", 4},
                             Infix{"+", 5},  Infix{"-", 5},
                             Infix{"*", 6},  Infix{"/", 6},
                             Infix{"%", 6},  Infix{"^", power_strength}};

// Computes as it reads. What is not `live`, such as a branch not taken, is only read.
struct Evaluator {
  std::string_view rest;
  const std::string& origin;
  const Lookup* lookup;
  std::set<std::string>* names = nullptr;
  int depth = 0;

  Error expected(std::string_view what) const {
    const std::string found = rest.empty() ? "the end" : fmt::format("'{}'", rest.substr(0, 24));
    return usage_error(
        fmt::format("{}: expected {} at {}", origin, what, found),
        "an expression has integers, names, 'texts', + - * / % ^, comparisons, && || !, "
        "a ? b : c, min, max and root");
  }

  bool take(std::string_view sign) {
    rest.remove_prefix(std::min(rest.size(), rest.find_first_not_of(" \t\r\n")));
    if (!rest.starts_with(sign)) return false;
    rest.remove_prefix(sign.size());
    return true;
  }

  void need(std::string_view sign) {
    if (!take(sign)) throw expected(fmt::format("'{}'", sign));
  }

  std::int64_t number(const Term& term) const {
    if (const auto* value = std::get_if<std::int64_t>(&term)) return *value;
    throw usage_error(fmt::format("{}: '{}' is not an integer", origin, text_of(term)),
                      "give an integer; text can only be printed, compared and chosen");
  }

  void descend() {
    if (++depth <= deepest_expression) return;
    throw usage_error(fmt::format("{}: is nested over {} deep", origin, deepest_expression),
                      "give its parts names under [let]");
  }

  Term apply(const Term& left, std::string_view sign, const Term& right) const {
    if (sign == "==" || sign == "!=") {
      return std::int64_t{(text_of(left) == text_of(right)) == (sign == "==")};
    }
    if (const auto result = calculate(number(left), sign, number(right))) return *result;
    const char* fault = "overflows 64 bits";
    if (number(right) == 0) fault = "divides by zero";
    if (sign == "^" && number(right) < 0) fault = "has a negative power";
    throw usage_error(
        fmt::format("{}: {} {} {} {}", origin, number(left), sign, number(right), fault),
        "change the size or the parameters");
  }

  Term call(const std::string& name, bool live) {
    std::vector<std::int64_t> values;
    do {
      const Term term = choice(live);
      values.push_back(live ? number(term) : 1);
    } while (take(","));
    need(")");
    if (name == "min") return std::ranges::min(values);
    if (name == "max") return std::ranges::max(values);
    if (name == "root" && values.size() == 2 && values[0] >= 0 && values[1] > 0 && values[1] < 64) {
      return nearest_root(values[0], static_cast<int>(values[1]));
    }
    throw usage_error(fmt::format("{}: cannot compute this {}()", origin, name),
                      "use min(a, b…), max(a, b…), or root(x, n) with x from 0 and n from 1 to 63");
  }

  Term operand(bool live) {
    if (take("-")) {
      const Term term = infix(power_strength, live);
      return live ? apply(std::int64_t{0}, "-", term) : term;
    }
    if (take("!")) {
      const Term term = infix(power_strength, live);
      return std::int64_t{live && number(term) == 0};
    }
    if (take("(")) {
      Term term = choice(live);
      need(")");
      return term;
    }
    if (take("'")) {
      std::string text(rest.substr(0, rest.find('\'')));
      rest.remove_prefix(text.size());
      need("'");
      return text;
    }
    const std::string word(rest.substr(0, rest.find_first_not_of(name_characters)));
    const auto literal = to_number<std::int64_t>(word);
    if (!literal && !is_name(word)) throw expected("a name or a 64-bit integer");
    rest.remove_prefix(word.size());
    if (literal) return *literal;
    if (take("(")) return call(word, live);
    if (names != nullptr) names->insert(word);
    return live ? (*lookup)(word) : Term{};
  }

  Term infix(int weakest, bool live) {
    descend();
    Term left = operand(live);
    while (true) {
      const auto* next = std::ranges::find_if(
          infixes, [&](const Infix& one) { return one.strength >= weakest && take(one.sign); });
      if (next == infixes.end()) break;
      if (next->sign == "&&" || next->sign == "||") {
        const bool holds = live && number(left) != 0;
        const bool open = live && holds == (next->sign == "&&");
        const Term right = infix(next->strength + 1, open);
        left = std::int64_t{open ? number(right) != 0 : holds};
      } else {
        const Term right = infix(std::min(next->strength + 1, power_strength), live);
        if (live) left = apply(left, next->sign, right);
      }
    }
    --depth;
    return left;
  }

  Term choice(bool live) {
    Term condition = infix(1, live);
    if (!take("?")) return condition;
    descend();
    const bool holds = live && number(condition) != 0;
    const Term first = choice(holds);
    need(":");
    const Term second = choice(live && !holds);
    --depth;
    return holds ? first : second;
  }

  Term whole() {
    Term term = choice(lookup != nullptr);
    if (take("") && !rest.empty()) throw expected("an operator");
    return term;
  }

  std::string filled() {
    std::string text;
    for (std::size_t open = rest.find("{{"); open != std::string::npos; open = rest.find("{{")) {
      // In ${{{name}}} the first brace is the text's own.
      while (rest.substr(open).starts_with("{{{")) ++open;
      text += rest.substr(0, open);
      rest.remove_prefix(open + 2);
      text += text_of(choice(lookup != nullptr));
      need("}}");
      if (text.size() > longest_filled_text) {
        throw usage_error(origin + ": comes out longer than 1 MiB",
                          "keep a large input in a file, under [links]");
      }
    }
    return text += rest;
  }
};

std::optional<std::int64_t> checked_power(std::int64_t factor, std::int64_t exponent) {
  if (exponent < 0) return std::nullopt;
  std::int64_t result = 1;
  while (exponent > 0) {
    if (exponent % 2 == 1 && __builtin_mul_overflow(result, factor, &result)) return std::nullopt;
    exponent /= 2;
    if (exponent > 0 && __builtin_mul_overflow(factor, factor, &factor)) return std::nullopt;
  }
  return result;
}

// Whether (root + 1/2)^degree <= value, as (2 root + 1)^degree / 2^degree < value.
bool root_rounds_up(std::int64_t root, int degree, std::int64_t value) {
  __extension__ using Wide = unsigned __int128;
  const Wide limit = static_cast<Wide>(value) << degree;
  Wide power = 1;
  for (int i = 0; i < degree; ++i) {
    const Wide odd = 2 * static_cast<Wide>(root) + 1;
    if (power > limit / odd) return false;
    power *= odd;
  }
  return true;
}

}  // namespace

bool is_name(std::string_view word) {
  return !word.empty() && word.find_first_not_of(name_characters) == std::string_view::npos &&
         (word[0] < '0' || word[0] > '9');
}

Term term_of(const std::string& text) {
  const auto number = to_number<std::int64_t>(text);
  if (number && std::to_string(*number) == text) return *number;
  return text;
}

std::string text_of(const Term& term) {
  const auto* number = std::get_if<std::int64_t>(&term);
  return number != nullptr ? std::to_string(*number) : std::get<std::string>(term);
}

Term evaluate(std::string_view expression, const std::string& origin, const Lookup& lookup) {
  return Evaluator{expression, origin, &lookup}.whole();
}

std::int64_t evaluate_integer(std::string_view expression, const std::string& origin,
                              const Lookup& lookup) {
  Evaluator evaluator{expression, origin, &lookup};
  return evaluator.number(evaluator.whole());
}

std::string fill_template(std::string_view text, const std::string& origin, const Lookup& lookup) {
  return Evaluator{text, origin, &lookup}.filled();
}

std::set<std::string> names_in_expression(std::string_view expression, const std::string& origin) {
  std::set<std::string> names;
  Evaluator{expression, origin, nullptr, &names}.whole();
  return names;
}

std::set<std::string> names_in_template(std::string_view text, const std::string& origin) {
  std::set<std::string> names;
  Evaluator{text, origin, nullptr, &names}.filled();
  return names;
}

std::optional<std::int64_t> calculate(std::int64_t left, std::string_view sign,
                                      std::int64_t right) {
  if (sign == "==") return left == right;
  if (sign == "!=") return left != right;
  if (sign == "<=") return left <= right;
  if (sign == ">=") return left >= right;
  if (sign == "<") return left < right;
  if (sign == ">") return left > right;
  if (sign == "^") return checked_power(left, right);
  if (sign == "/" || sign == "%") {
    if (right == 0) return std::nullopt;
    if (right == -1) return sign == "%" ? 0 : calculate(0, "-", left);
    return sign == "/" ? left / right : left % right;
  }
  std::int64_t result = 0;
  if (sign == "+" && !__builtin_add_overflow(left, right, &result)) return result;
  if (sign == "-" && !__builtin_sub_overflow(left, right, &result)) return result;
  if (sign == "*" && !__builtin_mul_overflow(left, right, &result)) return result;
  return std::nullopt;
}

std::int64_t nearest_root(std::int64_t value, int degree) {
  if (degree == 1 || value == 0) return value;
  auto root = static_cast<std::int64_t>(std::pow(static_cast<double>(value), 1.0 / degree)) - 1;
  if (root < 0) root = 0;
  while (root_rounds_up(root, degree, value)) ++root;
  return root;
}

}  // namespace assay::base

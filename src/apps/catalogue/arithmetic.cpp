#include "apps/catalogue/arithmetic.hpp"

#include <cmath>

namespace assay::apps {
namespace {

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

}  // namespace assay::apps

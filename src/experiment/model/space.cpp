#include "experiment/model/space.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <fmt/format.h>

#include "base/error.hpp"
#include "base/expression.hpp"
#include "base/text.hpp"

namespace assay::experiment {
namespace {

// Also "64K" and "2M". Unset counts as less than any.
std::optional<double> size_of_value(std::string_view text) {
  if (text.empty()) return -HUGE_VAL;
  const std::size_t power = std::string_view("kmg").find(base::lower_case(text).back());
  if (power != std::string_view::npos) text.remove_suffix(1);
  const auto number = base::to_number<double>(text);
  if (!number || !std::isfinite(*number)) return std::nullopt;
  return power == std::string_view::npos ? *number : *number * std::pow(1024.0, power + 1);
}

std::size_t index_of_parameter(const Space& space, const std::string& name) {
  return static_cast<std::size_t>(std::ranges::find(space.parameters, name, &Parameter::name) -
                                  space.parameters.begin());
}

bool expression_holds(const Space& space, const std::string& expression, const Setting& setting) {
  static const std::string origin = "--where";
  try {
    return base::evaluate_integer(expression, origin, [&](const std::string& name) {
             const std::size_t at = index_of_parameter(space, name);
             return base::term_of(space.parameters.at(at).value(setting[at]));
           }) != 0;
  } catch (const base::Error& error) {
    throw base::usage_error(
        fmt::format("{}, in '{}' at {}", error.what(), expression, space.describe(setting)),
        "it computes with whole numbers alone. Guard a case as in N != '' && N > 0 && 64 % N == 0, "
        "and compare any other value as text: X != '0.5'");
  }
}

// Depth first. Each expression is tried as soon as its names have values, which prunes.
class Lister {
 public:
  Lister(const Space& space, std::size_t most, std::size_t steps)
      : space_(space), most_(most), steps_(steps) {
    for (const std::string& expression : space.where) {
      std::size_t bound = std::max<std::size_t>(1, space.columns());
      for (const std::string& name : base::names_in_expression(expression, "--where"))
        bound = std::max(bound, index_of_parameter(space, name) + 1);
      due_.at(bound).push_back(&expression);
    }
  }

  void extend(std::size_t bound) {
    if (!std::ranges::all_of(due_[bound], [&](const std::string* expression) {
          return expression_holds(space_, *expression, setting_);
        })) {
      return;
    }
    if (bound == setting_.size()) {
      listing.is_whole = listing.settings.size() < most_;
      if (listing.is_whole) listing.settings.push_back(setting_);
      return;
    }
    const bool in_table = bound < space_.columns();
    const std::size_t count = in_table ? space_.rows.size() : space_.parameters[bound].levels();
    for (std::uint32_t choice = 0; choice < count && listing.is_whole; ++choice) {
      listing.is_whole = steps_-- > 0;
      if (in_table) {
        std::ranges::copy(space_.rows[choice], setting_.begin());
      } else {
        setting_[bound] = choice;
      }
      if (listing.is_whole) extend(in_table ? space_.columns() : bound + 1);
    }
  }

  Listing listing;

 private:
  const Space& space_;
  std::size_t most_;
  std::size_t steps_;
  Setting setting_ = Setting(space_.parameters.size());
  std::vector<std::vector<const std::string*>> due_{setting_.size() + 1};
};

}  // namespace

Parameter::Parameter(std::string name, std::vector<std::string> listed, std::optional<Range> range)
    : name_(std::move(name)), listed_(std::move(listed)), range_(std::move(range)) {
  std::vector<std::pair<double, std::size_t>> by_size;
  for (const std::string& text : listed_) {
    const auto size = size_of_value(text);
    ordered_ = ordered_ && (size || range_);
    by_size.emplace_back(size.value_or(-HUGE_VAL), by_size.size());
    const base::Term term = base::term_of(text);
    const auto* number = std::get_if<std::int64_t>(&term);
    if (range_ && number != nullptr && *number >= range_->first && *number <= range_->second)
      listed_in_range_.push_back(*number);
  }
  std::ranges::sort(listed_in_range_);
  if (ordered_) std::ranges::sort(by_size);
  positions_.resize(listed_.size());
  for (std::size_t rank = 0; rank < by_size.size(); ++rank) {
    const auto [size, level] = by_size[rank];
    const double position =
        range_ ? (size - static_cast<double>(range_->first)) /
                     static_cast<double>(range_->second - range_->first)
               : static_cast<double>(rank) / std::max(1.0, static_cast<double>(by_size.size() - 1));
    positions_[level] = std::clamp(position, 0.0, 1.0);
  }
}

std::uint32_t Parameter::levels() const {
  const auto in_range = static_cast<std::size_t>(range_ ? range_->second - range_->first + 1 : 0);
  return static_cast<std::uint32_t>(listed_.size() + in_range - listed_in_range_.size());
}

std::int64_t Parameter::number_in_range(std::uint32_t level) const {
  std::int64_t number = range_.value().first + level - std::ssize(listed_);
  for (const std::int64_t taken : listed_in_range_) number += taken <= number ? 1 : 0;
  return number;
}

std::string Parameter::value(std::uint32_t level) const {
  return level < listed_.size() ? listed_[level] : std::to_string(number_in_range(level));
}

double Parameter::position(std::uint32_t level) const {
  if (level < listed_.size()) return positions_[level];
  return static_cast<double>(number_in_range(level) - range_->first) /
         static_cast<double>(range_->second - range_->first);
}

Values Space::values_of(const Setting& setting) const {
  Values values;
  for (std::size_t i = 0; i < parameters.size(); ++i)
    values[parameters[i].name()] = parameters[i].value(setting.at(i));
  return values;
}

std::string Space::describe(const Setting& setting) const {
  std::vector<std::string> words;
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    if (parameters[i].levels() > 1)
      words.push_back(parameters[i].name() + "=" + parameters[i].value(setting.at(i)));
  }
  return base::join(words, " ");
}

std::string Space::arm_name(const Setting& setting, std::size_t arm) const {
  const std::string text = describe(setting);
  // With a second `=` in a value, two settings could read alike.
  const bool fits = text.size() <= 100 && text.find_first_of("/\n\t") == std::string::npos &&
                    base::printable(text) == text &&
                    std::ranges::none_of(values_of(setting), [](const auto& entry) {
                      return entry.second.find(' ') < entry.second.rfind('=') + 1;
                    });
  return fits ? text : fmt::format("setting-{}", arm + 1);
}

bool Space::keeps(const Setting& setting) const {
  return std::ranges::all_of(where, [&](const std::string& expression) {
    return expression_holds(*this, expression, setting);
  });
}

Setting Space::draw(base::Dice& dice) const {
  Setting setting = rows.empty() ? Setting() : rows[dice.below(rows.size())];
  while (setting.size() < parameters.size())
    setting.push_back(static_cast<std::uint32_t>(dice.below(parameters[setting.size()].levels())));
  return setting;
}

Listing list_settings(const Space& space, std::size_t most, std::size_t steps) {
  Lister lister(space, most, steps);
  lister.extend(0);
  return std::move(lister.listing);
}

}  // namespace assay::experiment

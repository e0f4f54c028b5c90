#include "experiment/view/cases.hpp"

#include <algorithm>
#include <iterator>
#include <map>
#include <utility>

#include <fmt/format.h>

#include "base/text.hpp"
#include "experiment/analysis/series.hpp"
#include "report/numbers.hpp"

namespace assay::experiment {
namespace {

constexpr std::size_t most_listed_places = 3;

readers::Case case_at(const Design& design, std::size_t row) {
  return design.metrics[row].row.value_or(readers::Case{});
}

std::string listed_with_and(std::vector<std::string> parts) {
  std::string last = std::move(parts.back());
  parts.pop_back();
  return parts.empty() ? last : base::join(parts, ", ") + " and " + last;
}

// One phrase for each unbroken stretch of the curve's sizes that is among `rows`.
std::vector<std::string> size_ranges(const Design& design, const Curve& curve,
                                     const std::set<std::size_t>& rows) {
  const auto chosen = [&](std::size_t row) { return rows.contains(row); };
  const auto size = [&](std::size_t row) {
    return report::exact_bytes(case_at(design, row).bytes.value_or(0));
  };
  const auto end = curve.rows.end();
  std::vector<std::string> ranges;
  for (auto first = std::ranges::find_if(curve.rows, chosen); first != end;) {
    const auto after = std::find_if_not(first, end, chosen);
    const std::string last = size(*std::prev(after));
    if (after - first == 1) {
      ranges.push_back("at " + last);
    } else if (first == curve.rows.begin()) {
      ranges.push_back(after == end ? "at every size" : "up to " + last);
    } else {
      ranges.push_back(fmt::format("from {} {}", size(*first), after == end ? "up" : "to " + last));
    }
    first = std::find_if(after, end, chosen);
  }
  return ranges;
}

}  // namespace

std::string case_label(const readers::Case& row) {
  if (!row.bytes) return row.name;
  return (row.series.empty() ? "" : row.series + " ") + report::exact_bytes(*row.bytes);
}

std::vector<Curve> curves_of(const Design& design, std::size_t metric) {
  std::vector<Curve> curves;
  std::map<std::pair<bool, std::string>, std::size_t> places;
  for (const std::size_t row : rows_of(design, metric)) {
    const readers::Case named = case_at(design, row);
    const Curve curve{named.bytes ? named.series : "", named.bytes.has_value(), {}};
    const auto [place, is_new] = places.try_emplace({curve.sized, curve.name}, curves.size());
    if (is_new) curves.push_back(curve);
    curves[place->second].rows.push_back(row);
  }
  for (Curve& curve : curves) {
    std::ranges::sort(curve.rows, {}, [&](std::size_t row) {
      return std::pair(case_at(design, row).bytes.value_or(0), row);
    });
  }
  return curves;
}

std::string row_noun(const Design& design, std::size_t metric) {
  const std::vector<Curve> curves = curves_of(design, metric);
  return curves.size() == 1 && curves.front().sized ? "size" : "case";
}

std::string where_in_table(const Design& design, const std::set<std::size_t>& rows) {
  const std::vector<Curve> curves = curves_of(design, *rows.begin());
  const std::size_t total = rows_of(design, *rows.begin()).size();
  const std::string noun = row_noun(design, *rows.begin());
  const char* in = noun == "size" ? "at" : "in";
  if (rows.size() == total) return fmt::format("{} every {}", in, noun);

  std::vector<std::string> parts;
  std::set<std::string> shapes;
  std::size_t places = 0;
  for (const Curve& curve : curves) {
    std::vector<std::string> own =
        curve.sized ? size_ranges(design, curve, rows) : std::vector<std::string>{};
    for (const std::size_t row : curve.rows) {
      if (!curve.sized && rows.contains(row)) own.push_back(case_at(design, row).name);
    }
    places += own.size();
    const std::string shape = own.empty() ? "" : listed_with_and(own);
    shapes.insert(curve.sized && own.size() <= most_listed_places ? shape : "");
    if (own.empty()) continue;
    const bool named = curves.size() > 1 && !curve.name.empty();
    const std::string lead = named ? "in " + curve.name + " " : "";
    parts.push_back((curve.sized ? lead : "in ") + shape);
  }
  if (shapes.size() == 1 && !shapes.begin()->empty()) {
    return *shapes.begin() +
           (curves.size() > 1 ? fmt::format(" in all {} curves", curves.size()) : "");
  }
  if (places <= most_listed_places) return listed_with_and(parts);
  return fmt::format("{} {} of {}", in, rows.size(), base::counted(total, noun));
}

}  // namespace assay::experiment

#include "experiment/view/remarks.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "experiment/analysis/series.hpp"
#include "experiment/view/cases.hpp"
#include "experiment/view/wording.hpp"

namespace assay::experiment {
namespace {

std::string place_of_result(const History& history, const Result& result, bool with_metric) {
  std::vector<std::string> parts;
  if (history.scales.size() > 1) parts.push_back(scale_label(history.scales[result.scale]));
  if (history.design.arms.size() > 2) parts.push_back(history.design.arms[result.arm]);
  if (!result.primary && with_metric) parts.push_back(metric_label(history, result));
  return base::join(parts, ", ");
}

void add_place_once(std::vector<std::string>& places, const std::string& place) {
  if (!place.empty() && std::ranges::count(places, place) == 0) places.push_back(place);
}

}  // namespace

void Remarks::add(const std::string& text) {
  if (!text.empty()) remark_for(text);
}

void Remarks::add_for_arm(const std::string& text, const Result& result) {
  if (!text.empty()) place_for(text, result);
}

void Remarks::add_for_row(const std::string& text, const Result& result) {
  if (text.empty()) return;
  Place& place = place_for(text, result);
  if (in_table(history_->design, result.metric)) place.rows.insert(result.metric);
}

bool Remarks::has(const std::string& text) const {
  return std::ranges::count(remarks_, text, &Remark::text) > 0;
}

std::vector<std::string> Remarks::sentences(const std::vector<Result>& results) const {
  std::vector<std::string> all;
  for (const Result& result : results) {
    if (result.primary) add_place_once(all, place_of_result(*history_, result, false));
  }
  std::vector<std::string> said;
  for (const Remark& remark : remarks_) {
    std::vector<std::string> places;
    for (const Place& place : remark.places) add_place_once(places, place_text(place));
    const bool general = places.empty() || places == all;
    said.push_back(general ? remark.text : "(" + base::join(places, "; ") + ") " + remark.text);
  }
  return said;
}

Remarks::Remark& Remarks::remark_for(const std::string& text) {
  const auto found = std::ranges::find(remarks_, text, &Remark::text);
  return found != remarks_.end() ? *found : remarks_.emplace_back(Remark{text, {}});
}

Remarks::Place& Remarks::place_for(const std::string& text, const Result& result) {
  const std::string& metric = history_->design.metrics[result.metric].name;
  const std::string name = place_of_result(*history_, result, !text.starts_with(metric + " "));
  std::vector<Place>& places = remark_for(text).places;
  const auto found = std::ranges::find_if(
      places, [&](const Place& place) { return place.name == name && place.metric == metric; });
  return found != places.end() ? *found : places.emplace_back(Place{name, metric, {}});
}

std::string Remarks::place_text(const Place& place) const {
  const Design& design = history_->design;
  if (place.rows.empty() || place.rows.size() == rows_of(design, *place.rows.begin()).size())
    return place.name;
  return (place.name.empty() ? "" : place.name + " ") + where_in_table(design, place.rows);
}

}  // namespace assay::experiment

// A history for programs. CSV rows are made from the JSON's, so the two cannot disagree.

#include <nlohmann/json.hpp>

#include "experiment/view/field_cell.hpp"
#include "experiment/view/timeline.hpp"
#include "report/json.hpp"
#include "report/render.hpp"

namespace assay::experiment {
namespace {

using PastJson = nlohmann::ordered_json;
using report::or_null;

PastJson key_fields(const SeriesKey& key) {
  return {{"kind", key.baseline ? "compare" : "scale"},
          {"baseline", or_null(key.baseline)},
          {"arm", key.arm},
          {"case", or_null(key.row)},
          {"metric", key.metric},
          {"unit", or_null(key.unit)},
          {"reduce", or_null(key.reduce)},
          {"higher_is_better", key.higher_is_better},
          {"nodes", key.scale.nodes},
          {"ranks", key.scale.ranks}};
}

PastJson folder_fields(const PastFolder& folder) {
  return {{"folder", folder.folder},
          {"started", or_null(folder.started)},
          {"commit", or_null(folder.recorded("Commit"))},
          {"host", or_null(folder.host())}};
}

PastJson point_fields(const PastFolder& folder, const PastResult& result) {
  PastJson fields = folder_fields(folder);
  fields.update(PastJson{{"verdict", or_null(result.verdict)},
                         {"finished", result.finished},
                         {"trips_gate", result.trips_gate},
                         {"count", result.count},
                         {"ratio", or_null(result.interval.ratio)},
                         {"low", or_null(result.interval.low)},
                         {"high", or_null(result.interval.high)},
                         {"confidence", folder.confidence},
                         {"margin", result.key.baseline ? PastJson(folder.margin) : PastJson()},
                         {"value", or_null(result.value)},
                         {"baseline_value", or_null(result.baseline_value)},
                         {"commands", result.commands},
                         {"warnings", result.warnings}});
  return fields;
}

}  // namespace

std::string timeline_json(const Timeline& timeline) {
  PastJson top{{"schema", "assay.history/1"}, {"caveat", timeline_caveat}};
  for (const char* list : {"series", "folders", "left_out"}) top[list] = PastJson::array();
  for (const PastSeries& series : series_of(timeline)) {
    PastJson& fields = top["series"].emplace_back(key_fields(series.key));
    for (const auto& [folder, result] : series.points)
      fields["results"].push_back(point_fields(*folder, *result));
  }
  for (const PastFolder* folder : in_order_of_time(timeline)) {
    PastJson& fields = top["folders"].emplace_back(folder_fields(*folder));
    fields["context"] = PastJson::array();
    for (const auto& [label, text] : folder->context)
      fields["context"].push_back({{"label", label}, {"text", text}});
  }
  for (const LeftOut& left : timeline.left_out)
    top["left_out"].push_back({{"folder", left.folder}, {"cause", left.cause}});
  return report::json_text(top);
}

std::string timeline_csv(const Timeline& timeline) {
  const auto row_of = [](const SeriesKey& key, const PastFolder& folder, const PastResult& result) {
    PastJson row = key_fields(key);
    row.update(point_fields(folder, result));
    return row;
  };
  report::Table table;
  const PastJson blank = row_of({}, {}, {});
  for (const auto& field : blank.items()) table.columns.push_back({field.key()});
  for (const PastSeries& series : series_of(timeline)) {
    for (const auto& [folder, result] : series.points) {
      auto& cells = table.rows.emplace_back();
      for (const PastJson& field : row_of(series.key, *folder, *result))
        cells.push_back(field_as_cell(field));
    }
  }
  return report::render_csv(table);
}

}  // namespace assay::experiment

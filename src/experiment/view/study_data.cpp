#include <algorithm>

#include <nlohmann/json.hpp>

#include "experiment/model/spelling.hpp"
#include "experiment/view/study.hpp"
#include "report/json.hpp"
#include "report/render.hpp"

namespace assay::experiment::study {
namespace {

using Json = nlohmann::ordered_json;
using report::or_null;

void put_estimate(Json& row, const std::string& name, const std::string& prefix,
                  const std::optional<Estimate>& estimate) {
  row[name] = estimate ? Json(estimate->value) : Json();
  row[prefix + "low"] = estimate ? or_null(estimate->low) : Json();
  row[prefix + "high"] = estimate ? or_null(estimate->high) : Json();
}

void put_result(Json& row, const Study& study, std::size_t index, const PointResult& result) {
  row["command"] = result.telling != nullptr ? Json(result.telling->command) : row["program"];
  put_estimate(row, "value", "value_", result.merit);
  put_estimate(row, "speedup", "speedup_", result.speedup);
  put_estimate(row, "efficiency", "", result.efficiency);
  put_estimate(row, "throughput", "throughput_", result.throughput);
  row["check"] = result.check ? Json(spelling_of(*result.check, check_state_names)) : Json();
  row["why"] = result.telling != nullptr ? Json(result.telling->judgement.why) : Json();
  row["runs"] = result.values.size();
  row["failures"] = result.failures;
  row["values"] = result.values;
  row["audit"] = nullptr;
  for (const Run& run : study.runs) {
    if (run.point == index && !run.audit.empty()) row["audit"] = run.audit;
  }
}

}  // namespace

Json plan_json(const Study& study) {
  const Header& header = study.header;
  Json points = Json::array();
  for (const Point& point : header.points) {
    points.push_back({{"ranks", point.scale.ranks},
                      {"nodes", point.scale.nodes},
                      {"gpus", or_null(point.gpus)},
                      {"size", point.size},
                      {"work", point.work},
                      {"program", point.program}});
  }
  return {{"schema", "assay.scale/1"},
          {"app", header.app},
          {"type", spelling_of(header.type, type_names)},
          {"mode", spelling_of(header.mode, mode_names)},
          {"measures", header.type == Type::replicas ? "throughput"
                       : is_scaling(header)          ? "scaling"
                                                     : "correctness"},
          {"merit",
           {{"name", header.merit.name},
            {"unit", header.merit.unit},
            {"kind", spelling_of(header.merit.kind, merit_kind_names)}}},
          {"repeats", study.start.repeats},
          {"confidence", study.start.confidence},
          {"threshold", study.start.threshold},
          {"notes", header.notes},
          {"points", points}};
}

Json study_json(const Study& study, const Analysis& analysis) {
  const auto ranks_of = [&](std::optional<std::size_t> point) {
    return point ? Json(study.header.points[*point].scale.ranks) : Json();
  };
  Json object = plan_json(study);
  for (std::size_t index = 0; index < analysis.points.size(); ++index)
    put_result(object["points"][index], study, index, analysis.points[index]);
  object["finished"] = is_finished(study, study.start.repeats);
  object["baseline_ranks"] = ranks_of(analysis.baseline);
  object["falls_below_ranks"] = ranks_of(analysis.falls_below);
  object["falls_below_surely"] = analysis.falls_surely;
  object["warnings"] = analysis.warnings;
  object["installs"] = Json::object();
  for (const auto& [prefix, line] : study.header.installs) object["installs"][prefix] = line;
  object["seed"] = study.header.seed;
  object["reproduce"] = study.start.reproduce;
  return object;
}

std::string points_json(const Study& study) {
  return report::json_text(study_json(study, analyse(study)).at("points"));
}

// Through the JSON, so that the two cannot differ.
std::string study_csv(const Study& study, const Analysis& analysis) {
  const Json object = study_json(study, analysis);
  report::Table table;
  for (const char* name :
       {"app",          "mode",       "measures",   "ranks",          "nodes",
        "gpus",         "size",       "work",       "merit",          "unit",
        "value",        "value_low",  "value_high", "speedup",        "speedup_low",
        "speedup_high", "efficiency", "low",        "high",           "check",
        "runs",         "failures",   "throughput", "throughput_low", "throughput_high"}) {
    table.columns.push_back({name});
  }
  for (Json point : object.at("points")) {
    for (const char* name : {"app", "mode", "measures"}) point[name] = object.at(name);
    point["merit"] = study.header.merit.name;
    point["unit"] = study.header.merit.unit;
    auto& row = table.rows.emplace_back();
    for (const report::Column& column : table.columns) {
      const Json& cell = point.at(column.name);
      row.push_back(cell.is_string() ? cell.get<std::string>() : cell.is_null() ? "" : cell.dump());
    }
  }
  return report::render_csv(table);
}

}  // namespace assay::experiment::study

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include <fmt/format.h>

#include "base/text.hpp"
#include "experiment/analysis/series.hpp"
#include "experiment/view/cases.hpp"
#include "experiment/view/view.hpp"
#include "experiment/view/wording.hpp"
#include "report/numbers.hpp"
#include "report/render.hpp"

namespace assay::experiment {
namespace {

std::string noise_column(const History& history, const Noise& noise) {
  return history.scales.size() > 1 ? scale_label(history.scales[noise.scale]) : "pairs needed";
}

report::Headline noise_headline(const History& history, const Noise& noise) {
  const Design& design = history.design;
  const std::string row =
      in_table(design, 0) ? fmt::format(" {}, its noisiest {}",
                                        where_in_table(design, {noise.metric}), row_noun(design, 0))
                          : "";
  return {
      fmt::format("{}{} varies by {}% from run to run{}", scale_prefix(history, noise.scale),
                  history.design.metrics.front().name, report::significant(noise.cv * 100, 2), row),
      fmt::format("median {}, {}, {}", report::quantity(noise.median, noise.unit),
                  base::counted(noise.pairs, "pair"), base::counted(noise.failures, "failed run"))};
}

report::Table needed_table(const History& history, const std::vector<Noise>& noise) {
  report::Table table{.caption = "Pairs to a verdict at " +
                                 report::percent(history.design.confidence) +
                                 " confidence; half of all comparisons need more",
                      .columns = {{"true effect", report::Align::right}}};
  for (const PairsNeeded& needed : noise.front().pairs_needed) {
    table.rows.push_back({report::percent(needed.effect)});
  }
  for (const Noise& scale : noise) {
    table.columns.push_back({noise_column(history, scale), report::Align::right});
    for (std::size_t i = 0; i < std::min(table.rows.size(), scale.pairs_needed.size()); ++i) {
      const auto& pairs = scale.pairs_needed[i].pairs;
      table.rows[i].push_back(pairs ? std::to_string(*pairs) : "out of reach");
    }
  }
  return table;
}

report::Table noise_rows_table(const History& history, std::vector<Noise> noise) {
  std::ranges::sort(noise, {}, [](const Noise& row) { return std::pair(row.scale, row.metric); });
  report::Table table{.caption = "Each row that has a ratio; the pairs above are for the noisiest",
                      .columns = {{row_noun(history.design, 0)},
                                  {"median", report::Align::right},
                                  {"varies by", report::Align::right}}};
  for (const Noise& row : noise) {
    table.rows.push_back(
        {scale_prefix(history, row.scale) +
             case_label(history.design.metrics[row.metric].row.value_or(readers::Case{})),
         report::quantity(row.median, row.unit), report::significant(row.cv * 100, 2) + "%"});
  }
  return table;
}

report::Plot needed_plot(const History& history, const std::vector<Noise>& noise) {
  report::Plot plot{.title = "Pairs needed",
                    .caption = "An effect that is out of reach has no point.",
                    .x = {.label = "true effect, %", .log = true},
                    .y = {.label = "pairs", .log = true, .whole_numbers = true}};
  for (const Noise& scale : noise) {
    report::Series line{.mark = report::Mark::line, .style = scale.scale};
    for (const auto& [effect, pairs] : scale.pairs_needed) {
      line.points.push_back({effect * 100});
      if (pairs) line.points.back().y = static_cast<double>(*pairs);
    }
    plot.series.push_back(line);
    plot.series.push_back(
        {noise_column(history, scale), report::Mark::points, scale.scale, line.points});
  }
  return plot;
}

}  // namespace

std::vector<std::string> warnings_of(const History& history, const std::vector<Noise>& noise) {
  std::vector<std::string> warnings;
  for (const Noise& first : noisiest_rows(noise)) {
    std::map<std::string, std::set<std::size_t>> rows;
    std::vector<std::string> texts;
    std::size_t all = 0;
    for (const Noise& row : noise) {
      if (row.scale != first.scale) continue;
      ++all;
      for (const std::string& text : row.warnings) {
        if (!rows.contains(text)) texts.push_back(text);
        rows[text].insert(row.metric);
      }
    }
    for (const std::string& text : texts) {
      const std::string where =
          rows[text].size() == all ? "" : "(" + where_in_table(history.design, rows[text]) + ") ";
      warnings.push_back(fmt::format("{}{}{}", scale_prefix(history, first.scale), where, text));
    }
  }
  return warnings;
}

std::string present_noise(const History& history, const std::vector<Noise>& noise,
                          const report::Presentation& how) {
  if (how.format == report::Format::json) return noise_json(history, noise, how.folder);
  if (how.format == report::Format::csv) return report::render_csv(noise_csv(history, noise));
  report::Document document{.title = "Assay: a command against itself"};
  auto& blocks = document.blocks;
  for (std::size_t scale = 0; scale < history.scales.size(); ++scale) {
    const auto found = std::ranges::find(noise, scale, &Noise::scale);
    blocks.emplace_back(found != noise.end()
                            ? noise_headline(history, *found)
                            : report::Headline{scale_prefix(history, scale) + "noise is unknown",
                                               "too few pairs were measured", report::Tone::open});
  }
  if (!noise.empty()) blocks.emplace_back(needed_table(history, noisiest_rows(noise)));
  if (!noise.empty() && in_table(history.design, 0))
    blocks.emplace_back(noise_rows_table(history, noise));
  add_halts(document, history);
  for (const std::string& warning : warnings_of(history, noise)) {
    blocks.emplace_back(report::Warning{warning});
  }
  if (!noise.empty()) blocks.emplace_back(needed_plot(history, noisiest_rows(noise)));
  add_record(document, history, how);
  return render_document(document, how);
}

}  // namespace assay::experiment

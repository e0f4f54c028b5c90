#include "overnight/journalled.hpp"

#include "apps/study/analysis.hpp"
#include "experiment/store/results_folder.hpp"

namespace assay::overnight {

bool Journalled::is_finished() const {
  if (study) return apps::study::is_finished(*study, study->start.repeats);
  return comparison && experiment::is_finished(comparison->history, comparison->history.rule);
}

std::string Journalled::last_mark() const {
  if (study) return study->start.mark;
  return comparison ? comparison->last_mark : "";
}

std::optional<std::string> Journalled::halt() const {
  if (study && !study->halt.empty()) return study->halt;
  if (!comparison) return std::nullopt;
  std::optional<std::string> cause;
  for (const experiment::ScaleHistory& scale : comparison->history.scales) {
    if (scale.halt) cause = scale.halt_cause;
    if (scale.halt == experiment::Halt::interrupted) break;
  }
  return cause;
}

Journalled read_journal(const std::filesystem::path& folder) {
  if (apps::study::holds_study(folder)) return {.study = apps::study::load_study(folder)};
  return {.comparison = experiment::load_journal(folder / experiment::journal_name)};
}

}  // namespace assay::overnight

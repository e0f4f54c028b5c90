#include "cli/overnight/journalled.hpp"

#include "experiment/store/results_folder.hpp"
#include "experiment/strategy/strategy.hpp"

namespace assay::overnight {

bool Journalled::is_finished() const {
  return stored && make_strategy(stored->history, {stored->history.rule})->is_finished();
}

std::optional<std::string> Journalled::halt() const {
  if (!stored) return std::nullopt;
  if (const auto& study = stored->history.study)
    return study->halt.empty() ? std::nullopt : std::optional(study->halt);
  std::optional<std::string> cause;
  for (const experiment::ScaleHistory& scale : stored->history.scales) {
    if (scale.halt) cause = scale.halt_cause;
    if (scale.halt == experiment::Halt::interrupted) break;
  }
  return cause;
}

Journalled read_journal(const std::filesystem::path& folder) {
  return {experiment::load_journal(folder / experiment::journal_name)};
}

}  // namespace assay::overnight

#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "apps/study/record.hpp"
#include "experiment/store/records.hpp"

namespace assay::overnight {

/// What a results folder's journal holds: a comparison, a study, or nothing yet.
struct Journalled {
  std::optional<experiment::Stored> comparison;
  std::optional<apps::study::Stored> study;

  bool empty() const { return !comparison && !study; }
  bool is_finished() const;
  /// Of the latest start's processes; empty for none.
  std::string last_mark() const;
  /// Why a start ended early, if one said so.
  std::optional<std::string> halt() const;
};

Journalled read_journal(const std::filesystem::path& folder);

}  // namespace assay::overnight

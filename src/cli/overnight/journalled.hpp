#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "experiment/store/records.hpp"

namespace assay::overnight {

/// What a results folder's journal holds, if anything yet.
struct Journalled {
  std::optional<experiment::Stored> stored;

  bool empty() const { return !stored; }
  bool is_finished() const;
  /// Of the latest start's processes; empty for none.
  std::string last_mark() const { return stored ? stored->last_mark : ""; }
  /// Why a start ended early, if one said so.
  std::optional<std::string> halt() const;
};

Journalled read_journal(const std::filesystem::path& folder);

}  // namespace assay::overnight

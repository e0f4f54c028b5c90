#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "launch/outcome.hpp"
#include "proctable/table.hpp"

// The process tables of finished runs: a line for each, in one file of a results folder.
namespace assay::launch {

inline constexpr const char* kept_tables_name = "processes.txt";

/// Nothing unless every rank has started.
std::optional<proctable::Table> table_of(const Outcome& outcome);

/// Appends to the file in `folder`. A table is never worth a result, so a failure only warns.
void keep_table(const std::filesystem::path& folder, const std::string& run,
                const proctable::Table& table);
void keep_table(const std::filesystem::path& folder, const std::string& run,
                const Outcome& outcome);

struct KeptTable {
  std::string run;
  std::size_t others = 0;  ///< how many more the folder holds
  proctable::Table table;
};

/// From `folder` and the folders in it. `run` is a run's name, or "last".
KeptTable kept_table(const std::filesystem::path& folder, const std::string& run);

}  // namespace assay::launch

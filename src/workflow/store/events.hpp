#pragma once

#include <cstdint>
#include <filesystem>
#include <string_view>

// The observer's log of a run: rows of a time, an event and a detail, between tabs. The version is
// the detail of `opening`, so that every line is such a row. A log without one is version 1.
namespace assay::workflow::store {

inline constexpr const char* events_name = "events.tsv";
inline constexpr const char* events_schema = "assay.workflow-events/1";
inline constexpr const char* opening_event = "opening";
inline constexpr const char* slurm_event = "slurm";

void append_event(const std::filesystem::path& file, std::string_view event,
                  std::string_view detail);

/// The Slurm commands that began after `from`, and by `to`. Another version is refused.
std::int64_t slurm_calls_between(const std::filesystem::path& file, double from, double to);

}  // namespace assay::workflow::store

#pragma once

#include <filesystem>
#include <string>

namespace assay::apps {

/// The files that Assay keeps in each rank's folder.
inline constexpr const char* rank_slice_name = "rank.slice";  ///< "OFFSET COUNT"
inline constexpr const char* rank_output_name = "rank.out";
inline constexpr const char* rank_status_name = "rank.status";  ///< empty until the program ends

inline std::filesystem::path rank_folder(const std::filesystem::path& run, int rank) {
  return run / ("rank-" + std::to_string(rank));
}

}  // namespace assay::apps

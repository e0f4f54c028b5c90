#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "apps/catalogue/problem.hpp"
#include "apps/judge/judge.hpp"

// A run of any app. Shards of one batch, and replicas, do not talk to each other: each such rank
// works in a folder of its own, below the run's.
namespace assay::apps {

/// In a sharded app's templates, these names hold `base::shell_variable` of themselves.
inline constexpr const char* offset_name = "offset";
inline constexpr const char* count_name = "count";
/// Whether a filled template holds either.
bool differs_by_rank(const std::string& text);

/// Refuses, before any node is held, an input that cannot be sliced. One that is missing is left to
/// the lay-out, since a dry run needs none.
void check_sliced_inputs(const Problem& problem);

/// Fills `folder`, and returns the stages to launch there.
std::vector<Stage> lay_out_run(const App& app, const Problem& problem,
                               const std::filesystem::path& folder);
/// The same for a dry run: appends the shell lines that would make and fill it.
std::vector<Stage> describe_run(const App& app, const Problem& problem,
                                const std::filesystem::path& folder,
                                std::vector<std::string>& lines);

/// Shards must tile the batch; they are reduced, and rated by the slowest.
Judgement judge_run(const App& app, const Problem& problem, const Evidence& evidence);

/// The files that Assay keeps in each rank's folder.
inline constexpr const char* rank_slice_name = "rank.slice";  ///< "OFFSET COUNT"
inline constexpr const char* rank_output_name = "rank.out";
inline constexpr const char* rank_status_name = "rank.status";  ///< empty until the program ends

inline std::filesystem::path rank_folder(const std::filesystem::path& run, int rank) {
  return run / ("rank-" + std::to_string(rank));
}

}  // namespace assay::apps

#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "apps/catalogue/problem.hpp"
#include "apps/judge/judge.hpp"

// Runs whose ranks do not talk to each other: shards of one batch, and replicas. Each rank works in
// a folder of its own, below the run's.
namespace assay::apps {

/// In a sharded app's templates, these names hold `base::shell_variable` of themselves.
inline constexpr const char* offset_name = "offset";
inline constexpr const char* count_name = "count";

/// Refuses, before any node is held, an input that cannot be sliced. One that is missing is left to
/// the lay-out, since a dry run needs none.
void check_sliced_inputs(const Problem& problem);

/// In place of `lay_out`. Returns the stage to launch on every rank.
Stage lay_out_apart(const App& app, const Problem& problem, const std::filesystem::path& folder);

/// The same for a dry run: appends the shell lines that would make the folders.
Stage describe_apart(const App& app, const Problem& problem, const std::filesystem::path& folder,
                     std::vector<std::string>& lines);

/// In place of `judge`. Shards must tile the batch; they are reduced, and rated by the slowest.
Judgement judge_apart(const App& app, const Problem& problem, const Evidence& evidence);

}  // namespace assay::apps

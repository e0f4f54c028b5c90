#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace assay::apps {

enum class Type : std::uint8_t { native_mpi, shardable, sharded, replicas, no_scale_out };
inline constexpr std::array<std::string_view, 5> type_names{
    "native-mpi", "naturally-shardable-but-not-implemented", "sharded-embarrassingly-parallel",
    "independent-replica-only", "no-scaleout-path"};

enum class Mode : std::uint8_t { smoke, strong, weak };
inline constexpr std::array<std::string_view, 3> mode_names{"smoke", "strong", "weak"};

/// How a rank comes by its GPU: Assay shows it one, or it picks one by its local or global rank.
enum class GpuBinding : std::uint8_t { wrapper, local_rank, global_rank, none };
inline constexpr std::array<std::string_view, 4> gpu_binding_names{"wrapper", "local-rank",
                                                                   "global-rank", "none"};

enum class GpuAware : std::uint8_t { no, optional, required };
inline constexpr std::array<std::string_view, 3> gpu_aware_names{"no", "optional", "required"};

/// A time falls as a run gets better. The rates rise, and are of the whole run or of one rank.
enum class MeritKind : std::uint8_t { time, rate, rate_per_rank };
inline constexpr std::array<std::string_view, 3> merit_kind_names{"time", "rate", "rate-per-rank"};

struct Merit {
  std::string name;
  std::string unit;
  MeritKind kind = MeritKind::time;
};

/// One entry of the catalogue; see docs/apps.md.
struct App {
  std::string name;
  std::filesystem::path file;
  std::string title;
  Type type = Type::native_mpi;
  int validated_ranks = 0;         ///< the most on which its authors have run and checked it
  std::vector<std::string> notes;  ///< shown with every result
  GpuBinding gpu_binding = GpuBinding::wrapper;
  GpuAware gpu_aware = GpuAware::no;
  bool block_order = false;
  std::vector<Mode> modes;
  Merit merit;

  /// Its sizes, constraints, commands and checks, still as templates.
  struct Rules;
  std::shared_ptr<const Rules> rules;

  /// Whether the ranks are shards or replicas, each in a folder of its own.
  bool runs_apart() const { return type == Type::sharded || type == Type::replicas; }
};

/// A name in the catalogue, or the path of a file.
App find_app(const std::string& name);
/// The user's entries and the shipped ones, by name. One that cannot be read is left out with a
/// warning.
std::vector<App> catalogue();
/// The entry that `toml` holds, as if read from `file`.
App parse_app(std::string_view toml, const std::filesystem::path& file);

/// `distributed`: run and checked on several ranks that share one problem.
enum class AppStatus : std::uint8_t { distributed, one_rank, unverified, no_distributed_path };
inline constexpr std::array<std::string_view, 4> app_status_names{
    "run-by-us", "run-by-us-on-one-rank", "unverified", "without-a-distributed-path"};
AppStatus status_of(const App& app);

}  // namespace assay::apps

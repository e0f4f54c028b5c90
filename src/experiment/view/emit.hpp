#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "experiment/spec/spec.hpp"
#include "experiment/view/tuned.hpp"

// A search's winners as their programs read them.
namespace assay::experiment {

enum class Emit : std::uint8_t { env, toml, ompi, nccl };
inline constexpr std::array<std::string_view, 4> emit_names{"env", "toml", "ompi", "nccl"};

/// Refuses, before any run, a search whose settings the format could not hold.
void check_emit(Emit format, const Tuning& tuning);
/// Where no gain was proved, it has the baseline. An unfinished search is refused.
std::string emit(Emit format, const Tuned& tuned);

std::string command_to_paste(const Tuned& tuned, std::size_t index);

/// The command, hooks, variables and shape of one setting.
ArmSpec arm_of(const Tuning& tuning, const Setting& setting);

/// For `ompi` and `nccl`.
void check_rules(Emit format, const Tuning& tuning);
std::string ompi_rules(const Tuned& tuned);
std::string nccl_table(const Tuned& tuned);

}  // namespace assay::experiment

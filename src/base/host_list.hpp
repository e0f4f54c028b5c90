#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace assay::base {

inline constexpr std::size_t most_hosts = 1'000'000;

/// `node[01-03,7],login` as its names, in order and with any repeats. Each range is padded to the
/// width of its first number. Nothing if it is malformed or has more than `most_hosts` names.
std::optional<std::vector<std::string>> expand_hosts(std::string_view list);

/// A short list that expands to exactly `hosts`, in Slurm and Flux too.
std::string compress_hosts(const std::vector<std::string>& hosts);

}  // namespace assay::base

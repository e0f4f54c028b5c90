#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace assay::node {

/// What follows `key` and its colon or blank on a line of a /proc or /sys file; empty if absent.
std::string_view value_of(std::string_view text, std::string_view key);

/// 0 if it is none.
std::uint64_t number_in(std::string_view text);

std::vector<std::filesystem::path> entries_starting(const std::filesystem::path& folder,
                                                    std::string_view start);
/// The entries of a folder whose names are numbers, ascending; none if it cannot be read.
std::vector<int> numbered_entries(const std::filesystem::path& folder);

/// /sys, or what ASSAY_SYSFS names, for a container that has its host's somewhere else.
std::filesystem::path sysfs_folder();

/// By the name that the kernel keeps, which is cut short.
bool is_mps_server(std::string_view name);

/// "process 4412 (python)".
std::string describe_process(int pid, const std::string& name);

}  // namespace assay::node

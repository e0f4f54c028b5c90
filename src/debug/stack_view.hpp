#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "debug/stacks.hpp"
#include "report/document.hpp"

namespace assay::debug {

/// The finding after `claim`, then the tree. With `roomy`, as on a page, it has more branches.
std::vector<report::Block> stack_blocks(const std::string& claim, const MergedStacks& stacks,
                                        bool roomy);

enum class StackFormat : std::uint8_t { text, json, markdown, html };
inline constexpr std::array<std::string_view, 4> stack_format_names{"text", "json", "markdown",
                                                                    "html"};

/// Stacks by themselves. As JSON they are `assay.stacks/1`.
std::string present_stacks(const std::string& title, const MergedStacks& stacks, StackFormat format,
                           bool colour);

}  // namespace assay::debug

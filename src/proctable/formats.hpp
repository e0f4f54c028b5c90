#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/id_set.hpp"
#include "proctable/table.hpp"

namespace assay::proctable {

/// A rank passes if it meets every part that is set.
struct Filter {
  std::optional<base::IdSet> ranks;
  std::optional<std::vector<std::string>> hosts;
  std::optional<base::IdSet> local_ids;
};

/// In rank order.
void for_each(const Table& table, const Filter& filter,
              const std::function<void(const Process&)>& visit);

enum class Format : std::uint8_t { table, tsv, compact, flux, json };
inline constexpr std::array<std::string_view, 5> format_names{"table", "tsv", "compact", "flux",
                                                              "json"};

using Sink = std::function<void(std::string_view)>;

/// Hands the text to `sink` in pieces; it ends in a newline. `compact` and `flux` hold whole tables
/// alone, so with them a filter that leaves a rank out is a usage error, before any output.
void write_table(const Table& table, Format format, const Filter& filter, const Sink& sink);

/// `read_table` on a file or pipe, in any encoding in which people save text.
Table read_table_file(const std::filesystem::path& path);

}  // namespace assay::proctable

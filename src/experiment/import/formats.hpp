#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "experiment/import/measurements.hpp"
#include "experiment/import/request.hpp"

// How each format is recognised and read.
namespace assay::experiment {

/// `layout` is wide, long or list, or else it is found from each table.
void read_tables(std::vector<Source>& sources, const ImportRequest& request,
                 std::string_view layout, Measurements& into);

/// Whether each table is one arm, or else holds several. It refuses tables that leave it in doubt.
bool files_are_arms(const std::vector<Source>& sources, const std::vector<readers::Table>& tables,
                    const readers::TableRules& rules);

bool is_hyperfine(std::string_view text);
void read_hyperfine(const std::vector<Source>& sources, const ImportRequest& request,
                    Measurements& into);

/// The benchmark reader that knows this output, if one does.
std::optional<std::string> benchmark_reader_of(std::string_view text);
void read_benchmarks(const std::vector<Source>& sources, const ImportRequest& request,
                     const std::string& reader, Measurements& into);

/// Any text, in which each match of a metric's pattern is a run.
void read_matches(const std::vector<Source>& sources, const std::vector<Metric>& metrics,
                  Measurements& into);

/// Whether a line starts a block of the original's logs.
bool holds_blocks(std::string_view text);
History read_block_logs(const std::vector<Source>& sources, const ImportRequest& request,
                        const std::string& files);

}  // namespace assay::experiment

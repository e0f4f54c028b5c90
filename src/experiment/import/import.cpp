#include "experiment/import/import.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "base/text.hpp"
#include "experiment/import/formats.hpp"
#include "experiment/import/shape.hpp"
#include "experiment/import/sources.hpp"
#include "readers/benchmark/benchmark.hpp"

namespace assay::experiment {
namespace {

bool is_table_format(std::string_view format) {
  return format == "table" || format == "wide" || format == "long" || format == "list";
}

std::string format_of(const Source& source) {
  const std::string_view text = base::trim(source.text);
  if (text.empty())
    throw base::usage_error(source.name + " is empty", "check that it is the right file");
  if (holds_blocks(text)) return "logs";
  if (is_hyperfine(text)) return "hyperfine";
  if (auto reader = benchmark_reader_of(source.text)) return *reader;
  if (text.starts_with('{') || (text.starts_with('[') && text.ends_with(']'))) {
    throw base::usage_error(
        source.name + " is JSON, but neither hyperfine's nor that of a benchmark with a reader",
        "give a table with the columns arm and value; --from states the format");
  }
  return "table";
}

std::string shared_format(const std::vector<Source>& sources, const ImportRequest& request) {
  if (request.format) {
    if (readers::benchmark::is_reader_file(request.format->text)) return request.format->text;
    std::vector<std::string> formats{"wide", "long", "list", "hyperfine", "logs"};
    base::append(formats, readers::benchmark::reader_names());
    return formats[request.format->index_in(
        std::vector<std::string_view>(formats.begin(), formats.end()))];
  }
  const auto is_pattern = [](const base::Value& metric) {
    return metric.text.find('=') != std::string::npos;
  };
  const auto is_plain = [](const Source& source) { return !holds_blocks(source.text); };
  if (std::ranges::any_of(request.metrics, is_pattern) && std::ranges::all_of(sources, is_plain)) {
    return "text";
  }
  std::string format = format_of(sources.front());
  for (std::size_t i = 1; i < sources.size(); ++i) {
    if (const std::string other = format_of(sources[i]); other != format) {
      throw base::usage_error(fmt::format("{} reads as {}, but {} as {}", sources.front().name,
                                          format, sources[i].name, other),
                              "give files of one format; --from states it");
    }
  }
  return format;
}

void refuse_idle_flags(const ImportRequest& request, const std::string& format,
                       const std::string& files) {
  const auto refuse = [&](bool given, const char* flag) {
    if (!given) return;
    throw base::usage_error(fmt::format("{} does not apply to {}, read as {}", flag, files, format),
                            "leave it out, or state another format with --from");
  };
  const bool table = is_table_format(format);
  refuse(format != "logs" && request.expect, "--expect");
  refuse(format != "logs" && request.design.reduce, "--reduce");
  refuse(format == "logs" && request.table.unpaired, "--unpaired");
  refuse((format == "text" || format == "logs") && request.arms, "--arms");
  refuse(!table && request.table.form.separator, "--separator");
  refuse(!table && request.table.form.decimal_mark, "--decimal");
  refuse(!table && !request.table.columns.empty(), "--column");
}

History read_as(const std::string& format, std::vector<Source>& sources,
                const ImportRequest& request, const std::string& files) {
  if (format == "logs") return read_block_logs(sources, request, files);
  Measurements measurements;
  ImportRequest plain = request;
  if (format == "text") {
    read_matches(sources, pattern_metrics(request), measurements);
    plain.metrics.clear();
  } else if (is_table_format(format)) {
    read_tables(sources, request, format, measurements);
  } else if (format == "hyperfine") {
    read_hyperfine(sources, request, measurements);
  } else {
    read_benchmarks(sources, request, format, measurements);
  }
  // --names speaks of the arms in the order in which they were given.
  if (request.design.arms.empty()) measurements.prefer_a_named_baseline(false);
  return measurements.history(plain, files);
}

}  // namespace

History import_sources(std::vector<Source> sources, const ImportRequest& request) {
  if (sources.empty())
    throw base::usage_error("analyze needs a file", "name a table or a benchmark's output");
  std::vector<std::string> names;
  names.reserve(sources.size());
  for (const Source& source : sources) names.push_back(source.name);
  const std::string files = base::join(names, ", ");
  const std::string format = shared_format(sources, request);
  refuse_idle_flags(request, format, files);

  History history = read_as(format, sources, request, files);
  history.context = {{sources.size() == 1 ? "file" : "files", files}, {"read as", format}};
  choose_arms(history, request.design.arms, files);
  if (!history.design.paired) require_shared_rows(history, files);
  apply_stop_rule(history, request.replay, files);
  return history;
}

History import_files(const std::vector<std::string>& operands, const ImportRequest& request) {
  return import_sources(read_sources(operands), request);
}

}  // namespace assay::experiment

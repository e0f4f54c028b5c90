#include "workflow/trace/row.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include <fmt/format.h>

#include "report/strings.hpp"
#include "workflow/trace/cells.hpp"

namespace assay::workflow {
namespace {

// Of `PROCESS (TAG)`, where a paste may have made the space a no-break one.
std::string_view process_in(std::string_view name) {
  name = name.substr(0, name.find(" ("));
  return name.substr(0, name.find("\u00a0("));
}

}  // namespace

RowReader::RowReader(std::string file, std::uint64_t line, std::string_view header,
                     const TraceOptions& options)
    : file_(std::move(file)), layout_(layout_of(header)), zone_(options.time_zone), line_(line) {
  process_ = use("process");
  if (!process_) name_ = use("name");
  status_ = use("status");
  if (!status_ || (!process_ && !name_)) {
    throw base::usage_error(
        fmt::format("{}:{}: the header '{}' has no column {}", file_, line,
                    report::shortened(header, 60), status_ ? "name or process" : "status"),
        "give the trace as Nextflow wrote it, unpacked, with name and status in trace.fields");
  }
  if (layout_.columns.back().kind == ColumnKind::script && *layout_.first_script < *status_) {
    throw base::usage_error(
        fmt::format("{}:{}: with these columns, nothing tells a row from a line of a script", file_,
                    line),
        "in trace.fields, put status before script and env, or leave those two out");
  }
  key_ = use(options.key_column);
  native_id_ = use("native_id");
  exit_ = use("exit");
  submit_ = use("submit");
  start_ = use("start");
  complete_ = use("complete");
  if (!complete_) duration_ = use("duration");
  realtime_ = use("realtime");
  cpus_ = use("cpus");
  cpu_percent_ = use("%cpu");
  peak_ = use("peak_rss");
}

void RowReader::settle_separator(std::string_view first_row) {
  std::string& separator = layout_.separator;
  if (first_row.find(separator) != std::string_view::npos) return;
  if (separator.find_first_not_of(' ') != std::string::npos) std::erase(separator, ' ');
}

RowReader::Index RowReader::use(std::string_view name) {
  const auto found = std::ranges::find(layout_.columns, name, &TraceColumn::name);
  if (found == layout_.columns.end()) return std::nullopt;
  found->is_read = true;
  return static_cast<std::size_t>(found - layout_.columns.begin());
}

std::string_view RowReader::text(Index column) const {
  std::string_view cell = column ? (*row_)[*column] : std::string_view();
  while (cell.starts_with(' ')) cell.remove_prefix(1);
  while (cell.ends_with(' ')) cell.remove_suffix(1);
  return cells::is_missing(cell) ? std::string_view() : cell;
}

[[gnu::noinline]] base::Error RowReader::wrong(std::size_t column, const std::string& cause,
                                               std::string fix) const {
  return base::usage_error(
      fmt::format("{}:{}: {} '{}' {}", file_, line_, layout_.columns[column].name,
                  report::shortened((*row_)[column], 60), cause),
      std::move(fix));
}

template <typename Parse>
auto RowReader::value(Index column, Parse parse) const {
  const std::string_view cell = text(column);
  // Built in place: copying an optional that was just written stalls the processor.
  auto parsed = cell.empty() ? decltype(parse(cell))() : parse(cell);
  if (parsed || cell.empty()) return parsed;
  if (layout_.columns[*column].kind > ColumnKind::exit && cells::is_impossible(cell)) return parsed;
  throw wrong(*column, "is not as Nextflow writes it",
              layout_.columns[*column].kind == ColumnKind::date
                  ? "give the trace unedited; trace.raw = true avoids formats of your own"
                  : "give the trace unedited, or put - in place of this value");
}

std::optional<double> RowReader::instant(Index column) {
  const auto date = value(column, cells::date);
  if (!date || date->seconds == 0) return std::nullopt;  // raw mode's word for "never"
  if (!date->is_local) return date->seconds;
  const auto offset = zone_.offset_at(static_cast<std::int64_t>(date->seconds));
  if (offset) return date->seconds - static_cast<double>(*offset);
  throw wrong(*column,
              "came twice or never in " + zone_.description() + ", as the clocks were changed",
              "name the zone in which Nextflow ran; if this is it, run with trace.raw = true");
}

[[gnu::flatten]] Task RowReader::task_of(const Cells& row, std::uint64_t line) {
  row_ = &row;
  line_ = line;
  Task task;
  task.line = line;
  const auto status = value(status_, cells::status);
  task.process = process_ ? text(process_) : process_in(text(name_));
  if (!status || task.process.empty()) {
    throw wrong(!status    ? *status_
                : process_ ? *process_
                           : *name_,
                "is empty", "give the trace as Nextflow wrote it");
  }
  task.status = *status;
  task.key = text(key_);
  task.native_id = text(native_id_);
  task.exit = value(exit_, cells::exit_code);
  if (task.exit == std::numeric_limits<int>::max()) task.exit.reset();  // Nextflow's "unknown"
  task.submit = instant(submit_);
  task.start = instant(start_);
  task.complete = instant(complete_);
  if (const auto duration = value(duration_, cells::seconds); duration && task.submit) {
    task.complete = *task.submit + *duration;
  }
  task.realtime = value(realtime_, cells::seconds);
  task.cpus = value(cpus_, cells::number);
  task.cpu_percent = value(cpu_percent_, cells::percent);
  task.peak_bytes = value(peak_, cells::bytes);
  return task;
}

}  // namespace assay::workflow

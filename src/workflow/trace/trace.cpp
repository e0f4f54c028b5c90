#include "workflow/trace/trace.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <utility>

#include <fmt/format.h>

#include "base/decode.hpp"
#include "base/file.hpp"
#include "base/text.hpp"
#include "workflow/trace/row.hpp"

namespace assay::workflow {
namespace {

constexpr std::size_t largest_decoded_trace = std::size_t{1} << 30;

// Of a file or a pipe; empty at its end. A `block` that is done with lends its memory.
std::string next_block(const base::File& file, std::string block = {}) {
  block.resize(std::size_t{1} << 17);
  std::size_t filled = 0;
  while (filled < block.size()) {
    const ssize_t count = ::read(file.fd(), block.data() + filled, block.size() - filled);
    if (count == 0) break;
    if (count > 0) {
      filled += static_cast<std::size_t>(count);
    } else if (errno != EINTR) {
      throw base::system_error("cannot read " + file.path().string(), base::Exit::usage);
    }
  }
  block.resize(filled);
  return block;
}

}  // namespace

struct TraceReader::State {
  static constexpr std::size_t longest_row = std::size_t{1} << 20;
  static constexpr std::size_t longest_header = 4096;
  static constexpr std::size_t most_lines = 5000;

  std::string name;
  TraceOptions options;
  std::optional<RowReader> rows;
  std::uint64_t line = 0;
  std::string half_line;
  std::string open_row;  ///< the lines so far of a row that holds a script
  std::uint64_t open_line = 0;
  bool in_last_script = false;  ///< the latest row may go on, in a column that is not read
  Cells cells;

  base::Error damaged(std::uint64_t where, const std::string& cause) const {
    return base::usage_error(
        fmt::format("{}:{}: {}", name, where, cause),
        "give the trace as Nextflow wrote it; for the next run, keep trace.sep out of tags, and "
        "script and env out of trace.fields");
  }

  base::Error misfit(std::uint64_t where) const {
    return damaged(where, "the row does not fit the header's columns");
  }

  void check_length(std::size_t bytes, std::uint64_t where) const {
    if (bytes > longest_row) throw damaged(where, "the row is over the limit of 1 MiB");
  }

  bool fits(std::uint64_t where) {
    const Fit fit = fit_row(rows->layout(), cells);
    if (fit == Fit::several) {
      throw damaged(where, "a value holds the separator, so the row can be read in several ways");
    }
    return fit == Fit::one;
  }

  void take_header(std::string_view text) {
    if (text.starts_with("\xef\xbb\xbf")) text.remove_prefix(3);
    if (text.size() > longest_header || text.find('\0') != std::string_view::npos) {
      throw base::usage_error(name + " does not start with the header of a trace in UTF-8",
                              "give the trace as Nextflow wrote it, unpacked");
    }
    if (!base::trim(text).empty()) rows.emplace(name, line, text, options);
  }

  void take_plain_line(const TaskVisitor& visit) {
    const std::size_t columns = rows->layout().columns.size();
    if (std::ranges::all_of(cells, [](auto cell) { return base::trim(cell).empty(); })) return;
    if (cells.size() != columns && !fits(line)) {
      throw damaged(line, fmt::format("the row has {}, but the header has {}",
                                      base::counted(cells.size(), "field"), columns));
    }
    visit(rows->task_of(cells, line));
  }

  void take_scripted_line(std::string_view text, const TaskVisitor& visit) {
    const TraceLayout& layout = rows->layout();
    const bool starts = starts_row(layout, cells);
    const bool has_separator = cells.size() > 1;
    if (open_row.empty()) {
      if (base::trim(text).empty()) return;
      if (!starts && in_last_script && cells.size() < layout.columns.size()) return;
      if (!starts && layout.rows_are_marked) throw misfit(line);
      open_line = line;
    } else {
      if (starts) throw misfit(open_line);
      if (line - open_line >= most_lines) {
        throw damaged(open_line, "the row is over the limit of 5,000 lines");
      }
      open_row += '\n';
    }
    open_row += text;
    check_length(open_row.size(), open_line);
    if (!has_separator) return;
    cut_row(layout, open_row, cells);
    if (!fits(open_line)) return;
    visit(rows->task_of(cells, open_line));
    open_row.clear();
    in_last_script = layout.columns.back().kind == ColumnKind::script;
  }

  void take_line(std::string_view text, const TaskVisitor& visit) {
    check_length(text.size(), ++line);
    while (text.ends_with('\r')) text.remove_suffix(1);
    if (!rows) return take_header(text);
    if (cells.empty() && text.empty()) return;
    if (cells.empty()) rows->settle_separator(text);
    cut_row(rows->layout(), text, cells);
    rows->layout().first_script ? take_scripted_line(text, visit) : take_plain_line(visit);
  }
};

TraceReader::TraceReader(std::string name, TraceOptions options)
    : state_(std::make_unique<State>()) {
  check_time_zone(options.time_zone);
  state_->name = std::move(name);
  state_->options = std::move(options);
}

TraceReader::~TraceReader() = default;

void TraceReader::feed(std::string_view bytes, const TaskVisitor& visit) {
  std::string& half = state_->half_line;
  for (std::size_t end = 0; (end = bytes.find('\n')) != std::string_view::npos;) {
    if (half.empty()) {
      state_->take_line(bytes.substr(0, end), visit);
    } else {
      state_->take_line(std::exchange(half, {}).append(bytes.substr(0, end)), visit);
    }
    bytes.remove_prefix(end + 1);
  }
  state_->check_length(half.size() + bytes.size(), state_->line + 1);
  half += bytes;
}

// A line that was cut within its last value reads like a whole one, unless that value is not used
// or ends in its unit.
void TraceReader::finish(const TaskVisitor& visit) {
  State& state = *state_;
  if (!state.rows || state.half_line.empty()) return;
  const TraceLayout& layout = state.rows->layout();
  const TraceColumn& last = layout.columns.back();
  const bool has_unit = (last.kind == ColumnKind::memory && state.half_line.ends_with('B')) ||
                        (last.kind == ColumnKind::percent && state.half_line.ends_with('%')) ||
                        (last.kind == ColumnKind::duration && state.half_line.ends_with('s'));
  if (layout.first_script || (last.is_read && last.kind != ColumnKind::status && !has_unit)) return;
  cut_row(layout, state.half_line, state.cells);
  if (state.cells.size() < layout.columns.size()) return;
  if (state.cells.size() > layout.columns.size() && fit_row(layout, state.cells) != Fit::one)
    return;
  std::optional<Task> task;
  try {
    task = state.rows->task_of(state.cells, state.line + 1);
  } catch (const base::Error&) {
    return;
  }
  visit(*task);
  state.half_line.clear();
}

bool TraceReader::has_half_a_line() const {
  return !state_->half_line.empty() || !state_->open_row.empty();
}

bool TraceReader::has_header() const { return state_->rows.has_value(); }

bool read_trace(const std::filesystem::path& path, const TraceOptions& options,
                const TaskVisitor& visit) {
  const base::File file(path, O_RDONLY, base::Exit::usage);
  TraceReader reader(path.string(), options);
  std::string block = next_block(file);
  // Only UTF-8 with lines that end in LF is read as a stream.
  if (base::has_utf16_mark(block) ||
      (block.find('\n') == std::string::npos && block.find('\r') != std::string::npos)) {
    for (std::string more; !(more = next_block(file)).empty(); block += more) {
      if (more.find(std::string(4, '\0')) != std::string::npos) {
        throw base::usage_error(path.string() + " is not text",
                                "give the trace as Nextflow wrote it");
      }
      if (block.size() > largest_decoded_trace) {
        throw base::usage_error(path.string() + " is over 1 GiB, in UTF-16 or with CR line ends",
                                "give the trace as Nextflow wrote it");
      }
    }
    block = base::decode_text(block, path.string());
  }
  for (; !block.empty(); block = next_block(file, std::move(block))) reader.feed(block, visit);
  reader.finish(visit);
  if (!reader.has_header()) {
    throw base::usage_error(path.string() + " has no whole line, so it is not a trace",
                            "give the file that Nextflow wrote for -with-trace");
  }
  return reader.has_half_a_line();
}

}  // namespace assay::workflow

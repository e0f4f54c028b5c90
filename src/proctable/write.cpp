#include <algorithm>
#include <iterator>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/error.hpp"
#include "base/text.hpp"
#include "proctable/json.hpp"
#include "proctable/parts.hpp"

namespace assay::proctable {
namespace {

class Pieces {
 public:
  explicit Pieces(const Sink& sink) : sink_(sink) {}

  template <typename... Values>
  void add(fmt::format_string<Values...> format, Values&&... values) {
    if (buffer_.size() >= 1U << 16U) flush();
    fmt::format_to(std::back_inserter(buffer_), format, std::forward<Values>(values)...);
  }
  void flush() {
    sink_({buffer_.data(), buffer_.size()});
    buffer_.clear();
  }

 private:
  const Sink& sink_;
  fmt::memory_buffer buffer_;
};

// Escapes each of a table's names once.
class Spellings {
 public:
  explicit Spellings(std::function<std::string(std::string_view)> spell)
      : spell_(std::move(spell)) {}

  const std::string& operator()(std::string_view name) {
    const auto [entry, is_new] = known_.try_emplace(name.data());
    if (is_new) entry->second = spell_(name);
    return entry->second;
  }

 private:
  std::function<std::string(std::string_view)> spell_;
  std::unordered_map<const char*, std::string> known_;
};

// JSON cannot hold bytes that are not UTF-8, so a second member keeps those exactly.
std::string json_member(std::string_view key, std::string_view name) {
  if (const auto text = json_string(name)) return fmt::format(R"("{}": {})", key, *text);
  return fmt::format(R"("{0}": {1}, "{0}_bytes": "{2}")", key, *json_string(base::printable(name)),
                     percent_escaped(name));
}

void write_json(const Table& table, const Filter& filter, Pieces& out) {
  Spellings host([](std::string_view name) { return json_member("host", name); });
  Spellings executable([](std::string_view name) { return json_member("executable", name); });
  out.add("{{\n  \"schema\": \"{}\",\n  \"processes\": [", ps_schema);
  std::string_view comma;
  for_each(table, filter, [&](const Process& row) {
    out.add("{}\n    {{\"rank\": {}, {}, \"local_id\": {}, \"pid\": {}, {}}}",
            std::exchange(comma, ","), row.rank, host(row.host), row.local_id, row.pid,
            executable(row.executable));
  });
  out.add("\n  ]\n}}\n");
}

void write_tsv(const Table& table, const Filter& filter, Pieces& out) {
  Spellings cell(cell_of);
  out.add("{}\n", fmt::join(column_names, "\t"));
  for_each(table, filter, [&](const Process& row) {
    out.add("{}\t{}\t{}\t{}\t{}\n", row.rank, cell(row.host), row.local_id, row.pid,
            cell(row.executable));
  });
}

void write_aligned(const Table& table, const Filter& filter, Pieces& out) {
  Spellings cell(cell_of);
  Process most;
  std::size_t host_width = 4;
  for_each(table, filter, [&](const Process& row) {
    most = {row.rank, "", std::max(most.local_id, row.local_id), std::max(most.pid, row.pid), ""};
    host_width = std::max(host_width, cell(row.host).size());
  });
  const auto width = [](std::size_t least, int number) {
    return std::max(least, std::to_string(number).size());
  };
  const std::array widths{width(4, most.rank), width(5, most.local_id), width(3, most.pid)};
  const auto line = [&](auto rank, std::string_view host, auto local_id, auto pid,
                        std::string_view executable) {
    out.add("{:>{}}  {:<{}}  {:>{}}  {:>{}}  {}\n", rank, widths[0], host, host_width, local_id,
            widths[1], pid, widths[2], executable);
  };
  line("rank", "host", "local", "pid", "executable");
  for_each(table, filter, [&](const Process& row) {
    line(row.rank, cell(row.host), row.local_id, row.pid, cell(row.executable));
  });
}

void require_whole(const Table& table, Format format, const Filter& filter) {
  if (!filter.ranks && !filter.hosts && !filter.local_ids) return;
  int kept = 0;
  for_each(table, filter, [&](const Process&) { ++kept; });
  if (kept == table.size()) return;
  throw base::usage_error(
      fmt::format("the format {} holds whole tables, but the filter keeps {} of {} ranks",
                  format_names[static_cast<std::size_t>(format)], kept, table.size()),
      "leave out the filter, or use --format tsv or --json");
}

}  // namespace

void for_each(const Table& table, const Filter& filter,
              const std::function<void(const Process&)>& visit) {
  std::unordered_set<std::string_view> hosts;
  if (filter.hosts) hosts.insert(filter.hosts->begin(), filter.hosts->end());
  const auto visit_if_kept = [&](const Process& row) {
    if ((!filter.ranks || filter.ranks->contains(row.rank)) &&
        (!filter.hosts || hosts.contains(row.host)) &&
        (!filter.local_ids || filter.local_ids->contains(row.local_id))) {
      visit(row);
    }
  };
  constexpr std::size_t few = 256;
  if (!filter.ranks || filter.ranks->size() > few) {
    table.for_each(visit_if_kept);
    return;
  }
  for (const int rank : filter.ranks->ids()) {
    if (rank < table.size()) visit_if_kept(table.at(rank));
  }
}

void write_table(const Table& table, Format format, const Filter& filter, const Sink& sink) {
  Pieces out(sink);
  switch (format) {
    case Format::table:
      write_aligned(table, filter, out);
      break;
    case Format::tsv:
      write_tsv(table, filter, out);
      break;
    case Format::json:
      write_json(table, filter, out);
      break;
    case Format::compact:
    case Format::flux:
      require_whole(table, format, filter);
      out.add("{}\n", format == Format::flux ? to_flux(table) : to_compact(table));
      break;
  }
  out.flush();
}

}  // namespace assay::proctable

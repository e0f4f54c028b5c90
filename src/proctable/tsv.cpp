#include <algorithm>

#include <fmt/format.h>

#include "base/text.hpp"
#include "proctable/limits.hpp"
#include "proctable/parts.hpp"

namespace assay::proctable {
namespace {

constexpr std::size_t longest_line = 1 << 16;
constexpr int most_title_lines = 20;

std::string_view take_line(std::string_view& text) {
  const auto end = std::ranges::find_if(text, [](char at) { return at == '\n' || at == '\r'; });
  const std::string_view line(text.begin(), end);
  text.remove_prefix(line.size());
  text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<std::size_t>(1, text.size()));
  if (line.size() > longest_line) throw Fault(fmt::format("it is over {} bytes", longest_line));
  return line;
}

// Without the quotes and spaces that a spreadsheet or a person may add.
std::vector<std::string> cells_of(std::string_view line, char separator) {
  std::vector<std::string> cells(1);
  bool quoted = false;
  for (std::size_t i = 0; i < line.size(); ++i) {
    if (line[i] == '"' && quoted && line.substr(i + 1).starts_with('"')) {
      cells.back() += line[i++];
    } else if (line[i] == '"' && (quoted || base::trim(cells.back()).empty())) {
      quoted = !quoted;
    } else if (line[i] == separator && !quoted) {
      cells.emplace_back();
    } else {
      cells.back() += line[i];
    }
  }
  if (quoted) throw Fault("a quote is not closed");
  for (std::string& cell : cells) cell = std::string(base::trim(cell));
  return cells;
}

std::string name_in(std::string_view cell) {
  constexpr std::string_view letters = "tnr\\";
  constexpr std::string_view meanings = "\t\n\r\\";
  std::string name;
  for (std::size_t at = 0; (at = cell.find('\\')) != std::string_view::npos;) {
    name += cell.substr(0, at);
    cell.remove_prefix(at + 1);
    unsigned char byte = 0;
    if (const auto which = letters.find(cell.substr(0, 1)); !cell.empty() && which < 4) {
      name += meanings[which];
      cell.remove_prefix(1);
    } else if (cell.starts_with('x') && cell.size() >= 3 &&
               std::from_chars(&cell[1], cell.data() + 3, byte, 16).ptr == cell.data() + 3) {
      name += static_cast<char>(byte);
      cell.remove_prefix(3);
    } else {
      name += '\\';
    }
  }
  return name += cell;
}

struct Header {
  char separator = '\t';
  std::size_t width = 0;
  std::array<std::size_t, column_names.size()> places{};
};

std::optional<Header> header_in(std::string_view line) {
  if (std::ranges::count(line, '"') % 2 != 0) return std::nullopt;
  for (const char separator : {'\t', ',', ';'}) {
    if (line.find(separator) == std::string_view::npos) continue;
    std::vector<std::string> cells = cells_of(line, separator);
    for (std::string& cell : cells) {
      cell = base::lower_case(cell);
      std::ranges::replace(cell, ' ', '_');
    }
    if (std::ranges::count(cells, "rank") == 0) continue;
    Header header{separator, cells.size()};
    for (std::size_t i = 0; i < column_names.size(); ++i) {
      if (std::ranges::count(cells, column_names[i]) != 1) {
        throw Fault(fmt::format("the header needs one column named {}", column_names[i]),
                    "name the columns rank, host, local_id, pid and executable");
      }
      header.places[i] =
          static_cast<std::size_t>(std::ranges::find(cells, column_names[i]) - cells.begin());
    }
    return header;
  }
  return std::nullopt;
}

void add_row(Builder& builder, const Header& header, std::string_view line, bool ended) {
  std::vector<std::string> cells = cells_of(line, header.separator);
  if (std::ranges::all_of(cells, &std::string::empty)) return;
  while (cells.size() > header.width && cells.back().empty()) cells.pop_back();
  if (cells.size() > header.width || cells.size() <= std::ranges::max(header.places))
    throw Fault(fmt::format("it has {} cells under a header of {}", cells.size(), header.width));
  const auto cell = [&](std::size_t column) -> const auto& { return cells[header.places[column]]; };
  const auto number = [&](std::size_t column) {
    if (const auto value = base::to_number<int>(cell(column))) return *value;
    throw Fault(fmt::format("{} {} is not a whole number of up to 31 bits", column_names[column],
                            excerpt(cell(column))),
                "write it in digits alone");
  };
  const std::string executable = name_in(cell(4));
  // A file cut within its last cell looks whole, unless that cell is known from another row.
  const bool known =
      header.places[4] == std::ranges::max(header.places) && builder.has_executable(executable);
  if (!ended && !known) {
    throw Fault("it has no line end, so it may be cut short",
                "if the file is whole, end it with a newline");
  }
  builder.add({number(0), name_in(cell(1)), number(2), number(3), executable});
}

}  // namespace

std::string cell_of(std::string_view name) {
  std::string cell;
  for (std::size_t i = 0; i < name.size(); ++i) {
    const char letter = name[i];
    const bool formula = i == 0 && std::string_view("=+-@").find(letter) != std::string_view::npos;
    if (formula || letter == '"' || (letter == ' ' && (i == 0 || i + 1 == name.size()))) {
      cell += fmt::format("\\x{:02x}", static_cast<unsigned char>(letter));
    } else if (letter == '\t' || letter == '\n') {
      cell += letter == '\t' ? "\\t" : "\\n";
    } else {
      cell.append(letter == '\\' ? 2 : 1, letter);
    }
  }
  return base::printable(cell);
}

Table from_tsv(std::string_view text) {
  Builder builder;
  std::optional<Header> header;
  const bool ended = text.ends_with('\n') || text.ends_with('\r');
  for (int number = 1; !text.empty() && (header || number <= most_title_lines); ++number) {
    try {
      const std::string line = base::strip_escapes(take_line(text));  // as grep colours it
      if (line.starts_with("# ")) continue;
      if (header) {
        add_row(builder, *header, line, ended || !text.empty());
      } else {
        header = header_in(line);
      }
    } catch (const Fault& fault) {
      throw Fault(fmt::format("line {}: {}", number, fault.what()), fault.fix);
    }
  }
  if (!header) {
    throw Fault("it is not in the compact, TSV, JSON or Flux form",
                "write it with assay ps --format tsv, compact or flux; the format table is for "
                "people alone");
  }
  Table table = builder.finish();
  if (table.size() == 0) throw Fault("it has a header but no rows, so it may be cut short");
  return table;
}

}  // namespace assay::proctable

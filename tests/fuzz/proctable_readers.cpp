// Any text is either refused with an Error, or is a table that survives every format.
#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "base/error.hpp"
#include "base/hash.hpp"
#include "proctable/formats.hpp"

namespace assay::proctable {
namespace {

std::vector<Process> rows_in(const Table& table) {
  std::vector<Process> rows;
  table.for_each([&](const Process& row) { rows.push_back(row); });
  return rows;
}

void check_table(const Table& table) {
  const std::vector<Process> rows = rows_in(table);
  for (const Process& row : rows) {
    if (table.at(row.rank) != row) throw std::logic_error("a look-up differs from the listing");
  }
  for (const Format format : {Format::compact, Format::tsv, Format::json, Format::flux}) {
    std::string text;
    try {
      write_table(table, format, {}, [&](std::string_view piece) { text += piece; });
    } catch (const base::Error& error) {
      if (std::string_view(error.what()).find("not UTF-8") != std::string_view::npos) continue;
      throw;
    }
    const Table again = read_table(text, "the copy");
    if (rows_in(again) != rows) throw std::logic_error("the table changed in " + text);
  }
}

void check_text(const std::string& text) {
  constexpr int most_worth_copying = 300;
  std::optional<Table> table;
  try {
    table = read_table(text, "the input");
  } catch (const base::Error&) {
    return;
  }
  if (table->size() > 0 && table->size() <= most_worth_copying) check_table(*table);
}

}  // namespace
}  // namespace assay::proctable

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string text(data, data + size);
  assay::proctable::check_text(text);
  // Hardly any mutation would get past the checksum.
  if (text.starts_with("assay.proctable/")) {
    const std::string body = text.substr(0, text.rfind(" check="));
    assay::proctable::check_text(body + " check=" + assay::base::sha256(body).substr(0, 8));
  }
  return 0;
}

#include "journal/lines.hpp"

#include <fcntl.h>

#include <stdexcept>

#include <boost/crc.hpp>
#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "base/json.hpp"
#include "base/nesting.hpp"

namespace assay::journal {
namespace {

constexpr std::size_t seal_size = std::string_view(R"(,"crc":"12345678"})").size();

std::string seal_of(std::string_view body) {
  boost::crc_32_type crc;
  crc.process_bytes(body.data(), body.size());
  return fmt::format(R"(,"crc":"{:08x}"}})", crc.checksum());
}

bool is_sealed(std::string_view text) {
  return text.size() > seal_size &&
         text.ends_with(seal_of(text.substr(0, text.size() - seal_size)));
}

base::Error damage(const base::File& file, std::uint64_t line, std::string_view cause) {
  return base::usage_error(
      fmt::format("{}:{}: the journal is damaged: {}", file.path().string(), line, cause),
      fmt::format("restore the file from a copy, or keep a copy and cut it off before line {}",
                  line));
}

// The bytes from `offset` on: enough to hold a line end, if there is one within the limit.
std::string read_piece(const base::File& file, std::uint64_t offset) {
  for (std::size_t size = std::size_t{1} << 16;; size *= 4) {
    std::string piece = file.read_at(offset, std::min(size, line_limit));
    if (piece.size() < size || piece.find('\n') != std::string::npos) return piece;
  }
}

// The size of the unfinished line at `offset`, of which `piece` has been read.
std::uint64_t measure_tail(const base::File& file, std::uint64_t offset, std::string piece,
                           std::uint64_t line) {
  if (piece.find("\"}\r{") != std::string::npos) {
    throw base::usage_error(
        fmt::format("{}:{}: the journal's line ends were turned into carriage returns",
                    file.path().string(), line),
        R"(turn them back, with tr '\r' '\n')");
  }
  std::uint64_t size = piece.size();
  while (piece.size() == line_limit) {
    piece = file.read_at(offset + size, line_limit);
    size += piece.size();
    if (piece.find('\n') != std::string::npos) {
      throw damage(file, line, fmt::format("the line is over {} MiB", line_limit >> 20U));
    }
  }
  return size;
}

}  // namespace

std::string to_line(const Record& record) {
  if (!record.is_object() || record.empty() || record.contains("crc")) {
    throw std::invalid_argument("a journal record is an object with members, none named crc");
  }
  std::string line = record.dump(-1, ' ', false, Record::error_handler_t::replace);
  line.pop_back();
  line += seal_of(line);
  return line += '\n';
}

Extent read_lines(const base::File& file,
                  const std::function<void(std::string_view, std::uint64_t)>& visit) {
  // A device would be one torn record without end.
  if (std::error_code ignored; !is_regular_file(file.path(), ignored)) {
    throw base::usage_error(file.path().string() + " is not a regular file, so it is no journal",
                            "name the folder of an experiment");
  }
  Extent extent;
  if (file.read_at(0, 3) == "\xef\xbb\xbf") extent.whole_bytes = 3;
  std::uint64_t line = 1;
  std::string piece;
  // Each piece starts at a line, since a new writer may replace a torn record between two reads.
  while ((piece = read_piece(file, extent.whole_bytes)).find('\n') != std::string::npos) {
    std::string_view rest = piece;
    for (std::size_t end = 0; (end = rest.find('\n')) != std::string_view::npos; ++line) {
      std::string_view text = rest.substr(0, end);
      while (text.ends_with('\r')) text.remove_suffix(1);
      if (!text.empty()) {
        if (!is_sealed(text)) throw damage(file, line, "the line does not match its checksum");
        visit(text, line);
        ++extent.records;
      }
      rest.remove_prefix(end + 1);
      extent.whole_bytes += end + 1;
    }
  }
  extent.torn_bytes = measure_tail(file, extent.whole_bytes, std::move(piece), line);
  return extent;
}

Extent read(const std::filesystem::path& path,
            const std::function<void(const Record&, std::uint64_t line)>& visit) {
  const base::File file(path, O_RDONLY, base::Exit::usage);
  return read_lines(file, [&](std::string_view text, std::uint64_t line) {
    if (base::nests_too_deep(text)) {
      throw damage(
          file, line,
          fmt::format("the line is nested over the limit of {} levels", base::deepest_nesting));
    }
    Record record = base::try_parse_json<Record>(text);
    if (!record.is_object()) throw damage(file, line, "the line is not a JSON object");
    record.erase("crc");
    visit(record, line);
  });
}

}  // namespace assay::journal

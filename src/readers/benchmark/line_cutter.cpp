#include "readers/benchmark/line_cutter.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "readers/benchmark/benchmark.hpp"
#include "readers/benchmark/rules.hpp"

namespace assay::readers::benchmark {
namespace {

// A no-break or thin space joins the groups of a number's digits, or else is a space.
void make_spaces_plain(std::string& line) {
  static const std::string hard = R"((?:\xc2\xa0|\xe2\x80[\x87\x89\xaf]))";
  static const Regex any(hard);
  static const Regex grouped(R"((?:^|\s|)" + hard + R"()([1-9]\d{0,2}(?:)" + hard +
                             R"(\d{3})+)(?:\D|$))");
  std::string plain;
  std::string_view rest = line;
  for (auto found = grouped.find(rest); !found.empty(); found = grouped.find(rest)) {
    plain.append(rest.data(), found[1].data());
    for (const char byte : found[1]) {
      if (byte >= '0' && byte <= '9') plain += byte;
    }
    rest = after(found[1], rest);
  }
  line = plain.append(rest);
  any.blank_out(line);
}

// What launchers, job logs and `ts` put before a line.
std::string without_prefixes(std::string_view raw) {
  static const std::string ctime = R"(\w{3} \w{3} [ \d]\d \d\d:\d\d:\d\d \d{4})";
  // Open MPI tags each write, so also the middle of a row that is printed in parts.
  static const Regex tag("(?:" + ctime +
                         R"()?\[[^\s\]]*\d,\d+\](?:\[[^\s\]]*\])?<std(?:out|err)>:)");
  static const Regex prefixes(
      R"(^(?:\s*(?:\[?(?:(?:\d{4}[-/]\d\d[-/]\d\d[T ]|[A-Z][a-z]{2} [ \d]\d )?\d\d:\d\d:\d\d)"
      R"((?:[.,]\d+)?(?:Z|[+-]\d\d:?\d\d)?)(?:\]:?|:?\s)|\d+:\s|\[ *\d+(?:\.\d+)?\]:?[ \t]))+)");
  if (raw.starts_with("\xef\xbb\xbf")) raw.remove_prefix(3);
  std::string line = base::strip_escapes(raw);
  if (line.find_first_of("\xc2\xe2") != std::string::npos) make_spaces_plain(line);
  if (line.find("<std") != std::string::npos) tag.blank_out(line);
  line += '\n';
  if (const auto found = prefixes.find(line); !found.empty()) line.erase(0, found[0].size());
  return line;
}

}  // namespace

void LineCutter::feed(std::string_view piece) {
  while (!piece.empty()) {
    const auto end = static_cast<std::size_t>(
        std::ranges::find_if(piece, [](char byte) { return byte == '\n' || byte == '\r'; }) -
        piece.begin());
    line_ += piece.substr(0, end);
    if (line_.size() > line_limit) cut_middle();
    if (end == piece.size()) return;
    finish();
    if (piece[end] == '\n') ++number_;
    piece.remove_prefix(end + 1);
  }
}

void LineCutter::finish() {
  if (is_cut_) cut_middle();
  if (!line_.empty()) take_(number_, without_prefixes(line_));
  line_.clear();
  is_cut_ = false;
}

// The ends of a line that is too long still show whether it held data. No format allows the mark.
void LineCutter::cut_middle() {
  constexpr std::size_t kept = 4096;
  line_.replace(kept, line_.size() - 2 * kept, " \x01 ");
  is_cut_ = true;
}

}  // namespace assay::readers::benchmark

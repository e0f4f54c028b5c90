#include "readers/prefix.hpp"

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include <re2/re2.h>

#include "base/text.hpp"

namespace assay::readers {
namespace {

struct Prefix {
  std::string_view letters;
  double times;
  std::string_view word;
  std::string_view numeral;
};

constexpr std::array<Prefix, 9> prefixes{{{"k", 1e3, "kilo", "thousand"},
                                          {"K", 1e3, "kilo", "thousand"},
                                          {"M", 1e6, "mega", "million"},
                                          {"G", 1e9, "giga", "billion"},
                                          {"T", 1e12, "tera", "trillion"},
                                          {"Ki", 0x1p10, "kibi", ""},
                                          {"Mi", 0x1p20, "mebi", ""},
                                          {"Gi", 0x1p30, "gibi", ""},
                                          {"Ti", 0x1p40, "tebi", ""}}};

bool begins_with(std::string_view text, const re2::RE2& start) {
  return start.Match(text, 0, text.size(), re2::RE2::ANCHOR_START, nullptr, 0);
}

// Whether the first letters of `name` are a prefix. They are if the rest is a thing that programs
// often count, or if no English word begins so, as none does with the `Mz` of `Mzones`.
bool is_prefixed(std::string_view name, std::size_t letters) {
  static const re2::RE2 counted(
      "(?i)(?:access|agent|alloc|atom|cell|dof|edge|elem|element|elt|entry|entrie|eval|evaluation|"
      "event|evt|hash|hit|image|img|insert|insn|inst|instr|instruction|int|interaction|io|it|item|"
      "iter|iteration|key|line|link|load|lookup|loop|msg|nnz|node|obj|object|op|operation|order|"
      "pixel|pkt|pt|px|ray|read|rec|record|req|request|row|sample|step|token|txn|unit|unknown|"
      "update|word|write|zone)(?:e?s)?(?:[^a-z]|$)",
      re2::RE2::Latin1);
  static const re2::RE2 no_word(
      "(?:[kK]|(?:[KMGT]i?)[A-Z]|M[^aeiouy]|G[^aeiouyhlnr]|T[^aeiouyhrw]|[KMGT]i[fjkqvwxz])[a-z]{2}"
      "|k[A-Z]",
      re2::RE2::Latin1);
  static const re2::RE2 word(
      "(?i)kern|key|kib|kokkos|kick|kill|kind|knot|kmer|kmeans|kpoint|kappa|kelvin|"
      "krylov|kripke|.[^aeiouy]*(?:[^a-z]|$)",
      re2::RE2::Latin1);
  static const re2::RE2 binary("[KMGT]i[A-Zfjkqvwxz]", re2::RE2::Latin1);
  if (begins_with(name.substr(letters), counted)) return true;
  return begins_with(name, no_word) && !begins_with(name, word) &&
         begins_with(name, binary) == (letters == 2);
}

}  // namespace

Prefixed split_prefix(std::string_view name) {
  const std::string lower = base::lower_case(name);
  for (const auto& [letters, times, word, numeral] : prefixes) {
    const auto after = [&](std::string_view part) { return base::trim(name.substr(part.size())); };
    if (lower.starts_with(word) && after(word).size() > 2) return {after(word), times};
    if (!numeral.empty() && lower.starts_with(std::string(numeral) + " ")) {
      return {after(numeral), times};
    }
    if (name.starts_with(std::string(letters) + " ")) return {after(letters), times};
  }
  // `Mitems` is M and items, but `Micells` is Mi and cells.
  for (const std::size_t length : {2, 1}) {
    for (const Prefix& prefix : prefixes) {
      if (prefix.letters.size() == length && name.starts_with(prefix.letters) &&
          is_prefixed(name, length)) {
        return {name.substr(length), prefix.times};
      }
    }
  }
  return {name};
}

std::optional<double> factor_between(std::string_view from, std::string_view to) {
  if (from == to) return 1;
  const auto spelling = [](std::string_view unit) {
    std::string plain = base::lower_case(unit);
    std::ranges::replace_if(plain, [](char byte) { return byte == '-' || byte == '_'; }, ' ');
    return plain;
  };
  const auto readings = [](std::string_view unit) {
    std::vector<Prefixed> all{{unit}};
    for (const Prefix& prefix : prefixes) {
      if (unit.starts_with(prefix.letters))
        all.push_back({unit.substr(prefix.letters.size()), prefix.times});
    }
    return all;
  };
  for (const Prefixed& one : readings(from)) {
    for (const Prefixed& other : readings(to)) {
      // Short symbols, such as `meV` and `MeV`, are left alone.
      if (one.stem.substr(0, one.stem.find('/')).size() > 3 &&
          spelling(one.stem) == spelling(other.stem)) {
        return one.times / other.times;
      }
    }
  }
  return std::nullopt;
}

}  // namespace assay::readers

#include "readers/unit.hpp"

#include <algorithm>
#include <initializer_list>
#include <map>
#include <optional>
#include <vector>

#include <re2/re2.h>

#include "base/text.hpp"
#include "readers/prefix.hpp"

namespace assay::readers {
namespace {

using UnitTable = std::map<std::string, Unit, std::less<>>;
using Spellings = std::initializer_list<const char*>;

// A spelling in lower case stands for any case. One with a capital stands for itself alone, which
// keeps MB (bytes) apart from Mb (bits).
void add_units(UnitTable& table, Spellings prefixes, Spellings names, const Unit& unit) {
  for (const std::string prefix : prefixes) {
    for (const char* name : names) table.emplace(prefix + name, unit);
  }
}

void add_times(UnitTable& table) {
  const Spellings second{"s", "sec", "secs", "second", "seconds"};
  add_units(table, {""}, second, {"s"});
  add_units(table, {"m", "milli"}, second, {"s", 1, 1e3});
  // The micro sign, the Greek letter, and the micro sign in Latin-1.
  add_units(table, {"u", "micro", "\xc2\xb5", "\xce\xbc", "\xb5"}, second, {"s", 1, 1e6});
  add_units(table, {"n", "nano"}, second, {"s", 1, 1e9});
  add_units(table, {"p", "pico"}, second, {"s", 1, 1e12});
  add_units(table, {"f", "femto"}, second, {"s", 1, 1e15});
  add_units(table, {""}, {"min", "mins", "minute", "minutes"}, {"s", 60});
  add_units(table, {""}, {"h", "hr", "hrs", "hour", "hours"}, {"s", 3600});
  add_units(table, {""}, {"day", "days"}, {"s", 86400});
  add_units(table, {""}, {"year", "years"}, {"s", 365 * 86400});
}

void add_energies(UnitTable& table, Spellings symbols, Spellings words, double times, double per) {
  add_units(table, symbols, {"J"}, {"J", times, per});
  add_units(table, words, {"joule", "joules"}, {"J", times, per});
  add_units(table, symbols, {"Wh"}, {"J", times * 3600, per});
  add_units(table, symbols, {"W", "J/s"}, {"W", times, per});
  add_units(table, words, {"watt", "watts"}, {"W", times, per});
}

void add_multiples(UnitTable& table, Spellings capitals, Spellings words, double times) {
  add_units(table, capitals, {"B"}, {"B", times});
  add_units(table, capitals, {"Bps"}, {"B/s", times});
  add_units(table, capitals, {"b"}, {"B", times, 8});
  add_units(table, capitals, {"bps"}, {"B/s", times, 8});
  add_units(table, words, {"byte", "bytes"}, {"B", times});
  add_units(table, words, {"bit", "bits"}, {"B", times, 8});
  add_units(table, words, {"flop"}, {"flop", times});
  add_units(table, words, {"flops", "flops/s", "flops/sec"}, {"flop/s", times});
  add_units(table, words, {"hz"}, {"Hz", times});
  add_units(table, capitals, {"H/s"}, {"hashes/s", times});
  add_units(table, words, {"ups", "up/s"}, {"UP/s", times});
  add_units(table, words, {"lups", "lup/s"}, {"LUP/s", times});
  add_units(table, words, {"iops"}, {"IOPS", times});
  add_units(table, words, {"teps"}, {"TEPS", times});
  add_units(table, words, {"qps"}, {"QPS", times});
  add_units(table, words, {"pps"}, {"pps", times});
  add_energies(table, capitals, words, times, 1);
}

UnitTable make_unit_table() {
  UnitTable table;
  add_times(table);
  add_multiples(table, {""}, {""}, 1);
  add_multiples(table, {"k", "K"}, {"k", "kilo"}, 1e3);
  add_multiples(table, {"M"}, {"m", "mega"}, 1e6);
  add_multiples(table, {"G"}, {"g", "giga"}, 1e9);
  add_multiples(table, {"T"}, {"t", "tera"}, 1e12);
  add_multiples(table, {"P"}, {"p", "peta"}, 1e15);
  add_multiples(table, {"Ki", "ki"}, {"ki"}, 0x1p10);
  add_multiples(table, {"Mi"}, {"mi"}, 0x1p20);
  add_multiples(table, {"Gi"}, {"gi"}, 0x1p30);
  add_multiples(table, {"Ti"}, {"ti"}, 0x1p40);
  add_multiples(table, {"Pi"}, {"pi"}, 0x1p50);
  add_energies(table, {"m"}, {"milli"}, 1, 1e3);
  add_energies(table, {"u", "\xc2\xb5", "\xce\xbc"}, {"micro"}, 1, 1e6);
  add_energies(table, {"n"}, {"nano"}, 1, 1e9);
  add_energies(table, {"p"}, {"pico"}, 1, 1e12);
  // Programs write these for bytes as often as for bits.
  for (const char* unclear : {"b", "kb", "kib"}) table.erase(unclear);
  // `mwatts` may be small or large.
  for (const char* unclear : {"mwatt", "mwatts", "mjoule", "mjoules", "pjoule", "pjoules"}) {
    table.erase(unclear);
  }
  return table;
}

std::optional<Unit> listed_unit(std::string_view printed) {
  static const UnitTable table = make_unit_table();
  auto found = table.find(printed);
  if (found == table.end()) found = table.find(base::lower_case(printed));
  return found == table.end() ? std::nullopt : std::optional(found->second);
}

bool is_time(std::string_view printed) {
  const auto unit = listed_unit(printed);
  return unit && unit->base == "s";
}

// What stands above the line, then each thing that divides it.
std::vector<std::string> unit_parts(std::string_view printed) {
  static const re2::RE2 per("(?i)(?:^|[ _-])per[ _-]", re2::RE2::Latin1);
  std::string text(printed);
  re2::RE2::GlobalReplace(&text, per, "/");
  std::vector<std::string> parts;
  for (std::size_t begin = 0; begin <= text.size();) {
    const std::size_t end = std::min(text.find('/', begin), text.size());
    parts.emplace_back(base::trim(std::string_view(text).substr(begin, end - begin)));
    begin = end + 1;
  }
  return parts;
}

Unit simple_unit(std::string_view printed) {
  if (auto unit = listed_unit(printed)) return *unit;
  const auto [stem, times] = split_prefix(printed);
  if (auto unit = listed_unit(stem)) return {unit->base, unit->times * times, unit->per};
  return {base::printable(stem), times};
}

Unit divided(const Unit& above, const Unit& below) {
  return {above.base + "/" + below.base, above.times * below.per, above.per * below.times};
}

// Simulated time is the shorter by far. Any other time per time means most as it was printed.
Unit time_per_time(const std::string& above, const std::string& below) {
  const Unit top = simple_unit(above);
  const Unit bottom = simple_unit(below);
  const auto is_simulated = [](const Unit& time, const Unit& real) {
    return real.per == 1 && (time.per >= 1e9 || (time.per > 1 && real.times >= 3600));
  };
  if (is_simulated(top, bottom)) return {"ns/day", 86400 * 1e9 / bottom.times, top.per};
  if (is_simulated(bottom, top)) return {"hour/ns", top.times * bottom.per, 3600 * 1e9};
  return {above + "/" + below};
}

}  // namespace

Unit read_unit(std::string_view printed) {
  if (printed.empty()) return {};
  static const re2::RE2 quantity("(?i).*time|latency|duration|elapsed", re2::RE2::Latin1);
  std::vector<std::string> parts = unit_parts(printed);
  // `time/ms` is no rate.
  if (parts.size() == 2 && is_time(parts[1]) && re2::RE2::FullMatch(parts[0], quantity)) {
    parts.erase(parts.begin());
  }
  Unit unit = simple_unit(parts[0]);
  for (std::size_t i = 1; i < parts.size(); ++i) {
    if (const auto both = i == 1 ? listed_unit(parts[0] + "/" + parts[1]) : std::nullopt) {
      unit = *both;
    } else if (i == 1 && is_time(parts[0]) && is_time(parts[1])) {
      unit = time_per_time(parts[0], parts[1]);
    } else {
      unit = divided(unit, simple_unit(parts[i]));
    }
  }
  // Multiplying and dividing by one number may change a value's last digit.
  return unit.times == unit.per ? Unit{unit.base} : unit;
}

bool is_rate(std::string_view base_unit) {
  static const re2::RE2 named(
      "(?i)(?:ns/day|(?:years?|days?)/day|hz|[kmgt]?(?:iops|teps|[fqrtp]ps|(?-i:OPS))|mips|sypd)"
      "(?:/.*)?",
      re2::RE2::Latin1);
  const std::string base = read_unit(base_unit).base;
  if (re2::RE2::FullMatch(base, named)) return true;
  const std::vector<std::string> parts = unit_parts(base);
  return !is_time(parts[0]) && std::any_of(parts.begin() + 1, parts.end(), is_time);
}

bool looks_like_unit(std::string_view word) {
  static const re2::RE2 words(
      R"((?:[a-zA-Z\x80-\xff][\w\x80-\xff *-]*|1|%)?(?:/[a-zA-Z\x80-\xff][\w\x80-\xff *-]*)*)",
      re2::RE2::Latin1);
  // Those that cannot be converted, and what is counted for each piece of work.
  static const re2::RE2 others(
      "%|[kKmMGT]|[KMGT]i|(?i:[kmgt]i?b|[kmgt]?(?:cycles|ticks))|[kKMGT](?i:ops?)|"
      "[^/]+/(?:op|it|iter|iteration|step|call)",
      re2::RE2::Latin1);
  if (word.empty() || !re2::RE2::FullMatch(word, words)) return false;
  if (listed_unit(word) || re2::RE2::FullMatch(word, others)) return true;
  const std::vector<std::string> parts = unit_parts(word);
  // Ping's `min/avg/max` is no time, and `/tmp/s` no rate.
  if (std::ranges::count(parts, "max") > 0 || (parts[0].empty() && parts.size() > 2)) return false;
  return is_rate(word) ||
         (parts.size() > 1 && (listed_unit(parts[0]) || listed_unit(parts.back())));
}

std::string describe_unit(std::string_view base) {
  return base.empty() ? "without a unit" : "in " + std::string(base);
}

}  // namespace assay::readers

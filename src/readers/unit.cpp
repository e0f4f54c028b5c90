#include "readers/unit.hpp"

#include <initializer_list>
#include <map>

#include "base/text.hpp"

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
  add_units(table, {""}, {"min", "mins", "minute", "minutes"}, {"s", 60});
  add_units(table, {""}, {"h", "hr", "hrs", "hour", "hours"}, {"s", 3600});
  add_units(table, {""}, {"day", "days"}, {"s", 86400});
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
  // Programs write these for bytes as often as for bits.
  for (const char* unclear : {"b", "kb", "kib"}) table.erase(unclear);
  return table;
}

std::optional<Unit> listed_unit(std::string_view printed) {
  static const UnitTable table = make_unit_table();
  auto found = table.find(printed);
  if (found == table.end()) found = table.find(base::lower_case(printed));
  return found == table.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace

std::optional<Unit> known_unit(std::string_view printed) {
  if (auto unit = listed_unit(printed)) return unit;
  const std::size_t slash = printed.find('/');
  if (slash == std::string_view::npos) return std::nullopt;
  auto unit = listed_unit(base::trim(printed.substr(0, slash)));
  if (!unit) return std::nullopt;
  const std::string_view below = base::trim(printed.substr(slash + 1));
  const auto divisor = listed_unit(below);
  if (!divisor) return Unit{unit->base + "/" + base::printable(below), unit->times, unit->per};
  // Simulated time per real time, such as ns/day, means most as it was printed.
  if (divisor->base == unit->base) return std::nullopt;
  return Unit{unit->base + "/" + divisor->base, unit->times * divisor->per,
              unit->per * divisor->times};
}

Unit read_unit(std::string_view printed) {
  if (printed.empty()) return {};
  if (auto unit = known_unit(printed)) return *unit;
  return {base::printable(printed)};
}

std::string describe_unit(std::string_view base) {
  return base.empty() ? "without a unit" : "in " + std::string(base);
}

}  // namespace assay::readers

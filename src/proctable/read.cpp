#include <fmt/format.h>

#include "base/decode.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "proctable/json_scan.hpp"
#include "proctable/limits.hpp"
#include "proctable/parts.hpp"

namespace assay::proctable {
namespace {

bool is_flux_reply(std::string_view json) {
  bool flux = false;
  scan_json(json, [&](const JsonEvent& event) {
    flux = event.member == "ids" || event.member == "pids";
    return !flux && event.member != "schema" && event.member != "processes";
  });
  return flux;
}

Table from_any(std::string_view text) {
  const std::string_view start = base::trim(text);
  if (start.empty()) throw Fault("it is empty");
  if (start.starts_with("assay.proctable/")) return from_compact(text);
  if (!start.starts_with('{')) return from_tsv(text);
  return is_flux_reply(text) ? from_flux(text) : from_json(text);
}

}  // namespace

Table read_table(std::string_view text, const std::string& name) {
  try {
    if (text.size() > most_text_bytes)
      throw Fault(fmt::format("it is over {} MiB", most_text_bytes >> 20U));
    if (text.starts_with("\xef\xbb\xbf")) text.remove_prefix(3);
    return from_any(text);
  } catch (const Fault& fault) {
    throw base::usage_error(
        fmt::format("cannot read the process table in {}: {}", name, fault.what()),
        fault.fix.empty() ? "get it again from its source; docs/process-table.md has the formats"
                          : fault.fix);
  }
}

Table read_table_file(const std::filesystem::path& path) {
  return read_table(base::read_text_file(path, most_text_bytes), path.string());
}

}  // namespace assay::proctable

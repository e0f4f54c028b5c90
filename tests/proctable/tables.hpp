#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <fmt/format.h>

#include "base/hash.hpp"
#include "proctable/formats.hpp"
#include "support/thrown.hpp"

namespace assay::proctable {

using Lines = std::vector<std::string>;

inline std::string line_of(const Process& row) {
  return fmt::format("{} {} {} {} {}", row.rank, row.host, row.local_id, row.pid, row.executable);
}

inline Lines lines_of(const Table& table, const Filter& filter = {}) {
  Lines lines;
  for_each(table, filter, [&](const Process& row) { lines.push_back(line_of(row)); });
  return lines;
}

inline Lines lines_in(std::string_view text) { return lines_of(read_table(text, "t")); }

inline std::string written(const Table& table, Format format, const Filter& filter = {}) {
  std::string text;
  write_table(table, format, filter, [&](std::string_view piece) { text += piece; });
  return text;
}

inline std::string refusal(std::string_view text) {
  return test::thrown([&] { read_table(text, "t"); });
}

/// A reply of Flux's, with a task map added as the manual says.
inline std::string with_map(std::string_view reply, const std::string& map) {
  return R"({"taskmap":")" + map + "\"," + std::string(reply.substr(1));
}

inline std::string sealed(const std::string& body) {
  return body + " check=" + base::sha256(body).substr(0, 8);
}

/// Cyclic over uneven nodes, with a pid that wraps and two executables.
inline Table sample_table() {
  return Table::of({{0, "node09", 0, 4194303, "/opt/sim/ocean"},
                    {1, "node10", 0, 5120, "/opt/sim/ocean"},
                    {2, "node09", 1, 301, "/opt/sim/ocean"},
                    {3, "node10", 2, 5117, "/opt/sim/sea ice"},
                    {4, "node10", 1, 5121, "/opt/sim/sea ice"}});
}

}  // namespace assay::proctable

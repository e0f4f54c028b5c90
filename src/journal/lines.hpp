#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "base/file.hpp"
#include "journal/journal.hpp"

// The stored form: one JSON object a line, whose last member is "crc", the CRC-32 of the bytes
// before `,"crc"`.
namespace assay::journal {

/// The line that stores `record`, with its end.
std::string to_line(const Record& record);

/// Calls `visit(text, line)` for each whole line whose checksum holds, and throws at any other.
Extent read_lines(const base::File& file,
                  const std::function<void(std::string_view, std::uint64_t)>& visit);

}  // namespace assay::journal

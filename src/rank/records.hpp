#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <string_view>

#include "base/supervise.hpp"

// What the ranks of one node append to that node's file in a run's folder. A record is
// "KIND RANK LENGTH\n", that many bytes, and a newline, in a single write.
namespace assay::rank {

inline constexpr std::string_view records_version = "1";

/// Starts each line that `assay-rank` prints about a fault of its own.
inline constexpr std::string_view fault_prefix = "assay-rank: ";

enum class Kind : char {
  start = 'S',  ///< fields: version, host, pid, local, cpus
  out = 'O',    ///< bytes of the rank's stdout
  err = 'E',
  seen = 'N',  ///< fields that were observed while the rank ran
  end = 'X',   ///< the fields of an Ending
};

/// The body of a record that is not output: one NAME=VALUE a line.
using Fields = std::map<std::string, std::string, std::less<>>;
std::string encode_fields(const Fields& fields);
Fields decode_fields(std::string_view body);

Fields fields_of(const base::Ending& ending);
base::Ending ending_of(const Fields& fields);

std::string encode_record(Kind kind, int rank, std::string_view body);

using RecordVisitor = std::function<void(Kind, int rank, std::string_view body)>;

/// Visits the whole records from `offset` on, and returns the offset that follows them.
std::uint64_t read_records(const std::filesystem::path& file, std::uint64_t offset,
                           const RecordVisitor& visit);

}  // namespace assay::rank

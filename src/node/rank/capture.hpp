#pragma once

#include <sys/types.h>

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/process_list.hpp"

namespace assay::rank {

/// What it takes to unwind a main thread after it has been let go. The stack holds the process's
/// environment, so a capture is never written to a file.
struct Capture {
  pid_t pid = 0;
  std::string why_not;  ///< if set, nothing below `wait_channel` is
  std::string state;
  std::string wait_channel;
  std::map<int, std::uint64_t> registers;  ///< by DWARF number
  std::uint64_t program_counter = 0;
  std::uint64_t stack_address = 0;
  std::string maps;
  std::string stack;
};

inline constexpr const char* why_ended = "it has ended";

/// Stops the process for as long as the copy takes. It waits a second at most for the stop, and
/// leaves alone another process that has taken the pid. It consumes no child's status.
Capture capture_stack(const base::ProcessInfo& process);

std::string encode_capture(const Capture& capture);
/// Nothing unless `bytes` is whole.
std::optional<Capture> decode_capture(std::string_view bytes);

/// A line of /proc/PID/maps. The views point into it.
struct Mapping {
  std::uint64_t start = 0;
  std::uint64_t end = 0;
  bool executable = false;
  bool starts_file = false;
  std::string_view device_and_inode;
  std::string_view path;
};

std::vector<Mapping> parse_maps(std::string_view maps);

}  // namespace assay::rank

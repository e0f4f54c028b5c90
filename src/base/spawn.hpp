#pragma once

#include <sys/types.h>

#include <array>
#include <cstdint>

#include "base/command.hpp"
#include "base/file.hpp"
#include "base/units.hpp"

namespace assay::base {

struct Pipe {
  Descriptor read;
  Descriptor write;
};

Pipe make_pipe();

/// A child joins our process group, gets its own, or leaves our session and terminal too.
enum class Group : std::uint8_t { ours, own, own_session };

struct Spawned {
  pid_t pid = 0;
  Clock::time_point start;  ///< just before the process was created
};

/// Starts `command` with default signal handling. `streams` become its stdin, stdout and stderr;
/// a negative one is /dev/null. A program that cannot start is a usage error.
Spawned spawn(const Command& command, const std::array<int, 3>& streams, Group group,
              bool dies_with_us = false);

/// Becomes `command`, or throws the error that `spawn` would.
[[noreturn]] void replace_process(const Command& command);

}  // namespace assay::base

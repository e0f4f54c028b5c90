#pragma once

#include <chrono>
#include <string>

namespace assay::flux_shell {

/// What `-o collectives` and the Lua line's `conf` ask for.
struct Option {
  std::string mode = "auto";  ///< auto, on, strict or off
  std::string site;
  std::chrono::seconds wait{120};  ///< for word from another shell
};

/// Each is JSON, or null if not given. Throws on anything unknown, which Flux itself would ignore.
Option read_option(const char* conf, const char* given);

}  // namespace assay::flux_shell

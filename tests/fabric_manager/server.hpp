#pragma once

#include <filesystem>
#include <string>

namespace assay::stand_in {

struct Setup {
  std::filesystem::path folder;
  std::string authentication = "key";
  int pool = 64;
};

/// Serves on a free port of 127.0.0.1 until the process is ended. Writes `site.toml` last, once
/// requests can be made.
void serve(const Setup& setup);

}  // namespace assay::stand_in

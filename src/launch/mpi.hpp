#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "base/command.hpp"
#include "node/rank/mpi_library.hpp"

namespace assay::launch {

using rank::MpiFamily;

struct Mpi {
  MpiFamily family = MpiFamily::openmpi;
  std::optional<std::filesystem::path> mpirun;  ///< absent where only the library was found
  std::string version;                          ///< "Open MPI 4.1.4"
  std::string reason;                           ///< why this one, for people
  std::string pmi;       ///< how srun must start it, where the linked libraries show that
  bool guessed = false;  ///< neither the program nor the user named it
};

/// The MPI of the library among `libraries`. Where there is none, it is `named` (a family, or an
/// mpirun, or its folder), or else the one on the PATH of `command`, if any. A `named` that
/// contradicts the library is a usage error.
std::optional<Mpi> choose_mpi(const std::vector<std::filesystem::path>& libraries,
                              const std::string& named, const base::Command& command,
                              bool with_version = true);

}  // namespace assay::launch

#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

namespace assay::rank {

/// MPI libraries by how their ranks start. MPICH includes what shares its ABI, such as Intel MPI.
enum class MpiFamily : std::uint8_t { openmpi, mpich };
inline constexpr std::array<std::string_view, 2> mpi_family_names{"openmpi", "mpich"};

inline std::string_view name_of(MpiFamily family) {
  return mpi_family_names.at(static_cast<std::size_t>(family));
}

/// The family of a shared library, from its path; nothing for any other library.
inline std::optional<MpiFamily> mpi_family_of(std::string_view path) {
  const std::string_view name = path.substr(path.rfind('/') + 1);
  for (const auto* start : {"libmpi.so.20", "libmpi.so.40", "libmpi.so.80", "libmpi_ibm.so"}) {
    if (name.starts_with(start)) return MpiFamily::openmpi;
  }
  for (const auto* start : {"libmpich.so", "libmpi.so.12", "libmpi_gnu", "libmpi_cray",
                            "libmpi_intel", "libmpi_nvidia", "libmpi_amd", "libmpi_aocc"}) {
    if (name.starts_with(start)) return MpiFamily::mpich;
  }
  return std::nullopt;
}

}  // namespace assay::rank

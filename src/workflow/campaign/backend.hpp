#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

namespace assay::workflow {

enum class Manager : std::uint8_t { nextflow, snakemake };
inline constexpr std::array<std::string_view, 2> manager_names{"nextflow", "snakemake"};

/// In the order of display; the first is the baseline.
enum class Backend : std::uint8_t { native, jobarray, hyperqueue, flux, local };
inline constexpr std::array<std::string_view, 5> backend_names{"native", "jobarray", "hyperqueue",
                                                               "flux", "local"};

inline std::string backend_text(Backend backend) {
  return std::string(backend_names.at(static_cast<std::size_t>(backend)));
}

}  // namespace assay::workflow

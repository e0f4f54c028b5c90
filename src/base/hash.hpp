#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

namespace assay::base {

/// In lower-case hexadecimal.
std::string sha256(std::string_view bytes);
std::string sha256_of_file(const std::filesystem::path& path);

/// From the kernel's generator.
std::uint64_t random_number();
/// Sixteen random hexadecimal digits.
std::string random_name();

}  // namespace assay::base

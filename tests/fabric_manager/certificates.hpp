#pragma once

#include <filesystem>
#include <string>

namespace assay::stand_in {

/// Writes a fresh ca.pem, and server.{pem,key} (for 127.0.0.1) and client.{pem,key} signed by it.
void make_certificates(const std::filesystem::path& folder);

/// Readable by its owner alone.
void write_private(const std::filesystem::path& path, const std::string& text);

std::string random_text();
std::string base64(const std::string& bytes);

}  // namespace assay::stand_in

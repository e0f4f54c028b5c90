#include "base/hash.hpp"

#include <fcntl.h>

#include <array>
#include <random>

#include <fmt/format.h>
#define OPENSSL_SUPPRESS_DEPRECATED
#include <openssl/sha.h>

#include "base/file.hpp"

namespace assay::base {
namespace {

// OpenSSL's plain functions, which it calls deprecated: EVP first loads a configuration and
// providers, which takes milliseconds and needs the whole library.
class Digest {
 public:
  Digest() { SHA256_Init(&context_); }

  void add(std::string_view bytes) { SHA256_Update(&context_, bytes.data(), bytes.size()); }

  std::string finish() {
    std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
    SHA256_Final(digest.data(), &context_);
    std::string text;
    for (const unsigned char byte : digest) text += fmt::format("{:02x}", byte);
    return text;
  }

 private:
  SHA256_CTX context_{};
};

}  // namespace

std::string sha256(std::string_view bytes) {
  Digest digest;
  digest.add(bytes);
  return digest.finish();
}

std::string sha256_of_file(const std::filesystem::path& path) {
  const File file(path, O_RDONLY, Exit::usage);
  if (std::error_code ignored;
      is_other(std::filesystem::status(path, ignored)) && !file.read_at(0, 1).empty()) {
    throw usage_error(path.string() + " is not a regular file, so it may have no end to hash",
                      "name a regular file");
  }
  Digest digest;
  for (std::uint64_t offset = 0;;) {
    const std::string piece = file.read_at(offset, std::size_t{1} << 16);
    if (piece.empty()) return digest.finish();
    digest.add(piece);
    offset += piece.size();
  }
}

std::uint64_t random_number() {
  std::random_device device("/dev/urandom");
  return std::uint64_t{device()} << 32U | device();
}

std::string random_name() { return fmt::format("{:016x}", random_number()); }

}  // namespace assay::base

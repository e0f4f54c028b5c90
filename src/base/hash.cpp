#include "base/hash.hpp"

#include <fcntl.h>

#include <array>
#include <memory>
#include <random>

#include <fmt/format.h>
#include <openssl/evp.h>

#include "base/file.hpp"

namespace assay::base {
namespace {

class Digest {
 public:
  Digest() { check(context_ ? EVP_DigestInit_ex(context_.get(), EVP_sha256(), nullptr) : 0); }

  void add(std::string_view bytes) {
    check(EVP_DigestUpdate(context_.get(), bytes.data(), bytes.size()));
  }

  std::string finish() {
    std::array<unsigned char, 32> digest{};
    check(EVP_DigestFinal_ex(context_.get(), digest.data(), nullptr));
    std::string text;
    for (const unsigned char byte : digest) text += fmt::format("{:02x}", byte);
    return text;
  }

 private:
  static void check(int result) {
    if (result != 1) {
      throw Error(Exit::failed, "OpenSSL cannot compute SHA-256", "check OPENSSL_CONF");
    }
  }

  std::unique_ptr<EVP_MD_CTX, void (*)(EVP_MD_CTX*)> context_{EVP_MD_CTX_new(), EVP_MD_CTX_free};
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

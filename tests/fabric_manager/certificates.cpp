#include "fabric_manager/certificates.hpp"

#include <fcntl.h>

#include <array>
#include <memory>
#include <stdexcept>

#include <fmt/format.h>
#include <openssl/pem.h>
#include <openssl/rand.h>
#include <openssl/x509v3.h>

#include "base/file.hpp"

namespace assay::stand_in {
namespace {

struct Identity {
  std::unique_ptr<EVP_PKEY, decltype(&EVP_PKEY_free)> key{EVP_EC_gen("P-256"), EVP_PKEY_free};
  std::unique_ptr<X509, decltype(&X509_free)> certificate{X509_new(), X509_free};
};

void require_openssl(bool worked) {
  if (!worked) throw std::runtime_error("OpenSSL could not make a certificate or a secret");
}

Identity make_identity(const std::string& name, const Identity* issuer, int extension,
                       const char* value) {
  static long serial = 0;
  Identity made;
  require_openssl(made.key && made.certificate);
  X509* certificate = made.certificate.get();
  const Identity& signer = issuer != nullptr ? *issuer : made;
  X509_set_version(certificate, 2);
  ASN1_INTEGER_set(X509_get_serialNumber(certificate), ++serial);
  X509_gmtime_adj(X509_getm_notBefore(certificate), -3600);
  X509_gmtime_adj(X509_getm_notAfter(certificate), 7L * 24 * 3600);
  X509_set_pubkey(certificate, made.key.get());
  X509_NAME_add_entry_by_txt(X509_get_subject_name(certificate), "CN", MBSTRING_ASC,
                             reinterpret_cast<const unsigned char*>(name.c_str()), -1, -1, 0);
  X509_set_issuer_name(certificate, X509_get_subject_name(signer.certificate.get()));
  X509_EXTENSION* added = X509V3_EXT_conf_nid(nullptr, nullptr, extension, value);
  require_openssl(added != nullptr);
  X509_add_ext(certificate, added, -1);
  X509_EXTENSION_free(added);
  require_openssl(X509_sign(certificate, signer.key.get(), EVP_sha256()) > 0);
  return made;
}

template <typename Write>
std::string pem_text(Write write) {
  const std::unique_ptr<BIO, decltype(&BIO_free)> memory(BIO_new(BIO_s_mem()), BIO_free);
  require_openssl(write(memory.get()) == 1);
  char* text = nullptr;
  const long size = BIO_get_mem_data(memory.get(), &text);
  return {text, static_cast<std::size_t>(size)};
}

void save_certificate(const Identity& identity, const std::filesystem::path& path) {
  base::replace_file(
      path, pem_text([&](BIO* to) { return PEM_write_bio_X509(to, identity.certificate.get()); }));
}

void save_identity(const Identity& identity, const std::string& stem) {
  save_certificate(identity, stem + ".pem");
  write_private(stem + ".key", pem_text([&](BIO* to) {
                  return PEM_write_bio_PrivateKey(to, identity.key.get(), nullptr, nullptr, 0,
                                                  nullptr, nullptr);
                }));
}

}  // namespace

void make_certificates(const std::filesystem::path& folder) {
  const Identity ca =
      make_identity("stand-in authority", nullptr, NID_basic_constraints, "critical,CA:TRUE");
  save_certificate(ca, folder / "ca.pem");
  save_identity(make_identity("stand-in", &ca, NID_subject_alt_name, "IP:127.0.0.1"),
                folder / "server");
  save_identity(make_identity("client", &ca, NID_ext_key_usage, "clientAuth"), folder / "client");
}

void write_private(const std::filesystem::path& path, const std::string& text) {
  base::File(path, O_WRONLY | O_CREAT | O_TRUNC, base::Exit::failed, 0600).write(text);
}

std::string random_text() {
  std::array<unsigned char, 16> bytes{};
  require_openssl(RAND_bytes(bytes.data(), bytes.size()) == 1);
  std::string text;
  for (const unsigned char byte : bytes) text += fmt::format("{:02x}", byte);
  return text;
}

std::string base64(const std::string& bytes) {
  std::string text(bytes.size() * 4 / 3 + 5, '\0');
  text.resize(EVP_EncodeBlock(reinterpret_cast<unsigned char*>(text.data()),
                              reinterpret_cast<const unsigned char*>(bytes.data()),
                              static_cast<int>(bytes.size())));
  return text;
}

}  // namespace assay::stand_in

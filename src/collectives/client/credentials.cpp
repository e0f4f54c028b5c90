#include "collectives/client/credentials.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>

#include <fmt/format.h>

#include "base/command.hpp"
#include "base/file.hpp"

namespace assay::client {
namespace {

constexpr mode_t shared_with_others = S_IRWXG | S_IRWXO;
constexpr mode_t changed_by_others = S_IWGRP | S_IWOTH;
constexpr std::size_t longest_credential = 4096;

// The mode is that of the open file, so that what is checked is what is read.
base::File open_guarded(const std::filesystem::path& path, mode_t forbidden) {
  base::File file(path, O_RDONLY | O_NONBLOCK | O_NOCTTY, base::Exit::usage);
  struct stat status{};
  if (fstat(file.fd(), &status) != 0 || !S_ISREG(status.st_mode)) {
    throw base::usage_error(path.string() + " is not a plain file", "put the file itself there");
  }
  if ((status.st_mode & forbidden) != 0) {
    const bool secret = forbidden == shared_with_others;
    throw base::usage_error(
        fmt::format("others can {} {} (mode {:04o})", secret ? "read or change" : "change",
                    path.string(), status.st_mode & 07777),
        fmt::format("chmod {} {}", secret ? "600" : "go-w", base::quote(path.string())));
  }
  return file;
}

std::string one_line_of(const std::filesystem::path& path, mode_t forbidden) {
  std::string text = open_guarded(path, forbidden).read_at(0, longest_credential + 1);
  const auto wrong = [&](std::string_view cause) {
    return base::usage_error(fmt::format("{} {}", path.string(), cause),
                             "write the value alone, as one line of UTF-8 of up to 4096 bytes");
  };
  if (text.size() > longest_credential) throw wrong("is too long");
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  if (text.starts_with(byte_order_mark)) text.erase(0, byte_order_mark.size());
  text.erase(text.find_last_not_of("\r\n") + 1);
  if (text.empty()) throw wrong("is empty");
  if (std::ranges::any_of(text, [](unsigned char byte) { return byte < ' ' || byte == 0x7f; })) {
    throw wrong("holds a second line or a control character");
  }
  return text;
}

}  // namespace

Credentials read_credentials(const fabric::Access& access) {
  if (!access.ca.empty()) open_guarded(access.ca, 0);
  if (!access.certificate.empty()) open_guarded(access.certificate, 0);
  if (!access.key.empty()) open_guarded(access.key, shared_with_others);
  Credentials found;
  if (access.authentication == fabric::Authentication::key) {
    found.password = one_line_of(access.credentials / "passwd", shared_with_others);
  } else if (access.authentication == fabric::Authentication::oauth) {
    // It is no secret, but whoever can change it is sent the secret.
    const auto endpoint = access.credentials / "endpoint";
    found.endpoint = one_line_of(endpoint, changed_by_others);
    if (!fabric::is_plain_https(found.endpoint)) {
      throw base::usage_error(endpoint.string() + " does not hold a plain https:// address",
                              "write https://HOST[:PORT]/PATH, with no user, password or query");
    }
    found.client_id = one_line_of(access.credentials / "client-id", shared_with_others);
    found.client_secret = one_line_of(access.credentials / "client-secret", shared_with_others);
  }
  return found;
}

}  // namespace assay::client

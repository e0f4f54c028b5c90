#include "collectives/client/https.hpp"

#include <algorithm>
#include <cstring>
#include <memory>

#include <curl/curl.h>
#include <fmt/format.h>

namespace assay::client {
namespace {

constexpr std::size_t largest_reply = std::size_t{16} << 20;

std::size_t keep_reply(char* bytes, std::size_t /*one*/, std::size_t count, void* reply) {
  auto& body = *static_cast<std::string*>(reply);
  if (body.size() + count > largest_reply) return 0;
  body.append(bytes, count);
  return count;
}

// Each has a connection of its own. On a kept one that breaks, libcurl would repeat a request
// unasked, even a create.
class Transfer {
 public:
  template <typename Value>
  void set(CURLoption option, Value value) {
    if (const CURLcode code = curl_easy_setopt(handle_.get(), option, value); code != CURLE_OK) {
      throw base::Error(base::Exit::failed,
                        fmt::format("libcurl refuses its option {}: {}", static_cast<int>(option),
                                    curl_easy_strerror(code)),
                        "build Assay with a libcurl that has HTTPS");
    }
  }

  void add_header(const std::string& line) {
    headers_.reset(curl_slist_append(headers_.release(), line.c_str()));
    if (!headers_) throw std::bad_alloc();
    set(CURLOPT_HTTPHEADER, headers_.get());
  }

  CURLcode perform() { return curl_easy_perform(handle_.get()); }

  long number(CURLINFO which) {
    long value = 0;
    curl_easy_getinfo(handle_.get(), which, &value);
    return value;
  }

 private:
  std::unique_ptr<curl_slist, void (*)(curl_slist*)> headers_{nullptr, curl_slist_free_all};
  std::unique_ptr<CURL, void (*)(CURL*)> handle_{curl_easy_init(), curl_easy_cleanup};
};

void secure(Transfer& transfer, const fabric::Access& access) {
  transfer.set(CURLOPT_PROXY, "");
  transfer.set(CURLOPT_NETRC, long{CURL_NETRC_IGNORED});
  transfer.set(CURLOPT_FOLLOWLOCATION, 0L);
  transfer.set(CURLOPT_SSLVERSION, long{CURL_SSLVERSION_TLSv1_2});
  transfer.set(CURLOPT_SSL_VERIFYPEER, access.verify ? 1L : 0L);
  transfer.set(CURLOPT_SSL_VERIFYHOST, access.verify ? 2L : 0L);
  if (const auto authorities = fabric::trusted_authorities(access); !authorities.empty()) {
    transfer.set(CURLOPT_CAINFO, authorities.c_str());
    transfer.set(CURLOPT_CAPATH, static_cast<const char*>(nullptr));
  }
  if (access.certificate.empty()) return;
  transfer.set(CURLOPT_SSLCERT, access.certificate.c_str());
  transfer.set(CURLOPT_SSLKEY, access.key.c_str());
  // Or OpenSSL would ask the terminal for the pass phrase of an encrypted key.
  transfer.set(CURLOPT_KEYPASSWD, "");
}

void describe_request(Transfer& transfer, const Request& request) {
  transfer.set(CURLOPT_URL, request.url.c_str());
  transfer.set(CURLOPT_CUSTOMREQUEST, request.method.c_str());
  // HTTP/2 has repeats of its own.
  transfer.set(CURLOPT_HTTP_VERSION, long{CURL_HTTP_VERSION_1_1});
  transfer.add_header("Accept: application/json");
  if (!request.body.empty()) {
    transfer.add_header("Content-Type: " + request.content_type);
    transfer.add_header("Expect:");
    transfer.set(CURLOPT_POSTFIELDS, request.body.c_str());
  }
  if (!request.bearer.empty()) transfer.add_header("Authorization: Bearer " + request.bearer);
  if (!request.password.empty()) {
    transfer.set(CURLOPT_USERNAME, "cxi");
    transfer.set(CURLOPT_PASSWORD, request.password.c_str());
  }
}

// Only libcurl's fixed texts are shown, since its longer ones quote the server.
[[noreturn]] void throw_failure(CURLcode code, long cause, const Request& request) {
  std::string message = fmt::format(
      "{} {}: {}", request.method, request.url,
      code == CURLE_WRITE_ERROR ? "the reply is over 16 MiB" : curl_easy_strerror(code));
  if (cause != 0) message += fmt::format(" ({})", std::strerror(static_cast<int>(cause)));
  switch (code) {
    case CURLE_PEER_FAILED_VERIFICATION:
      throw base::Error(base::Exit::failed, message,
                        "set fabric-ca to the authority that signed the server's certificate, and "
                        "use the host name that is in that certificate");
    case CURLE_SSL_CACERT_BADFILE:
      throw base::usage_error(message, "set fabric-ca to a file of PEM certificates");
    case CURLE_SSL_CERTPROBLEM:
      throw base::usage_error(message,
                              "set fabric-certificate and fabric-key to PEM files that "
                              "belong together, with no pass phrase");
    case CURLE_URL_MALFORMAT:
      throw base::usage_error(message, "write the address as https://HOST[:PORT][/PATH]");
    case CURLE_SSL_CONNECT_ERROR:
    case CURLE_SEND_ERROR:
    case CURLE_RECV_ERROR:
      throw Setback(message + "; a wrong fabric-ca or client certificate can cause this");
    default:
      throw Setback(message);
  }
}

}  // namespace

Response send(const fabric::Access& access, const Request& request, base::Seconds limit) {
  if (!fabric::is_plain_https(request.url)) {
    throw base::usage_error("the fabric manager's address is not a plain https:// one",
                            "correct fabric-url");
  }
  Response response;
  Transfer transfer;
  secure(transfer, access);
  describe_request(transfer, request);
  transfer.set(CURLOPT_TIMEOUT_MS, std::max(1L, static_cast<long>(limit.count() * 1e3)));
#if LIBCURL_VERSION_NUM >= 0x075700
  // A name lookup that hangs is left behind.
  transfer.set(CURLOPT_QUICK_EXIT, 1L);
#endif
  transfer.set(CURLOPT_WRITEFUNCTION, keep_reply);
  transfer.set(CURLOPT_WRITEDATA, &response.body);
  if (const CURLcode code = transfer.perform(); code != CURLE_OK) {
    throw_failure(code, transfer.number(CURLINFO_OS_ERRNO), request);
  }
  response.status = transfer.number(CURLINFO_RESPONSE_CODE);
  return response;
}

std::string url_encoded(std::string_view text) {
  const std::unique_ptr<char, void (*)(void*)> encoded(
      curl_easy_escape(nullptr, text.data(), static_cast<int>(text.size())), curl_free);
  if (!encoded) throw std::bad_alloc();
  return encoded.get();
}

}  // namespace assay::client

#pragma once

#include <string>
#include <string_view>

#include "base/error.hpp"
#include "collectives/fabric/site.hpp"

namespace assay::client {

/// A failure that another try may not meet. The request may have taken effect all the same.
struct Setback : base::Error {
  explicit Setback(const std::string& message)
      : Error(base::Exit::failed, message,
              "check the fabric manager with `assay fabric check`; fabric-timeout and "
              "fabric-patience set the waits") {}
};

struct Request {
  std::string method;
  std::string url;
  std::string body;
  std::string content_type = "application/json";
  std::string password;  ///< of the pre-shared key's user
  std::string bearer;
};

struct Response {
  long status = 0;
  std::string body;

  bool succeeded() const { return status / 100 == 2; }
};

/// Sends `request` once, straight to its address: no proxy, no .netrc and no redirect.
Response send(const fabric::Access& access, const Request& request, base::Seconds limit);

std::string url_encoded(std::string_view text);

}  // namespace assay::client

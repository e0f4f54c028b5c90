#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "collectives/client/credentials.hpp"
#include "collectives/client/https.hpp"

namespace assay::client {

/// Authenticated requests to one fabric manager, which together end within the site's time limit.
class Session {
 public:
  explicit Session(fabric::Access access);

  /// `path` is below the collection of jobs. Returns a success or, if it is given, the status
  /// `tolerated`. Throws a Setback for what may pass, and an Error for the rest.
  Response ask(const std::string& method, const std::string& path, const std::string& body = "",
               std::optional<long> tolerated = std::nullopt);

  /// Repeats `attempt` after each Setback, with back-off, a few times at most.
  void persist(const std::function<void()>& attempt) const;

 private:
  Response send_in_time(const Request& request) const;
  void log_in();
  [[noreturn]] void throw_refusal(const Request& request, const Response& response) const;

  fabric::Access access_;
  base::Clock::time_point start_ = base::Clock::now();
  Credentials credentials_;
  std::string bearer_;
  std::vector<std::string> secrets_;
};

/// The member `name` of a JSON object, if it is a token: text that is safe in a header and in a
/// variable.
std::optional<std::string> token_in(const std::string& body, const char* name);

}  // namespace assay::client

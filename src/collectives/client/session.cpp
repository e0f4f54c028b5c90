#include "collectives/client/session.hpp"

#include <algorithm>
#include <random>
#include <thread>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "base/json.hpp"
#include "collectives/client/censor.hpp"

namespace assay::client {
namespace {

constexpr int most_attempts = 6;
constexpr std::size_t longest_token = 16384;

std::string text_in(const std::string& body, const char* name) {
  const auto object = base::try_parse_json(body);
  const auto member = object.find(name);
  return member != object.end() && member->is_string() ? member->get<std::string>() : "";
}

bool denies_access(long status) { return status == 401 || status == 403; }

}  // namespace

Session::Session(fabric::Access access)
    : access_(std::move(access)),
      credentials_(read_credentials(access_)),
      secrets_{credentials_.password, credentials_.client_secret} {}

Response Session::ask(const std::string& method, const std::string& path, const std::string& body,
                      std::optional<long> tolerated) {
  const bool by_login = access_.authentication == fabric::Authentication::oauth;
  if (by_login && bearer_.empty()) log_in();
  Request request{.method = method,
                  .url = access_.url + "/fabric/collectives/jobs" + path,
                  .body = body,
                  .password = credentials_.password,
                  .bearer = bearer_};
  Response response = send_in_time(request);
  if (by_login && denies_access(response.status)) {
    log_in();
    request.bearer = bearer_;
    response = send_in_time(request);
  }
  if (!response.succeeded() && response.status != tolerated) throw_refusal(request, response);
  return response;
}

void Session::persist(const std::function<void()>& attempt) const {
  // Jobs that start together must not come back together.
  std::minstd_rand random(std::random_device{}());
  std::uniform_real_distribution spread(0.5, 1.0);
  for (int tries = 1;; ++tries) {
    try {
      attempt();
      return;
    } catch (const Setback& setback) {
      const base::Seconds spent = base::Clock::now() - start_;
      const base::Seconds pause(0.05 * (1 << tries) * spread(random));
      if (tries == most_attempts || spent + 2 * pause >= access_.total_timeout) {
        throw base::Error(setback.exit(),
                          fmt::format("{} (gave up after {} {} in {})", setback.what(), tries,
                                      tries == 1 ? "try" : "tries", base::describe_duration(spent)),
                          setback.fix());
      }
      std::this_thread::sleep_for(pause);
    }
  }
}

Response Session::send_in_time(const Request& request) const {
  const base::Seconds left = access_.total_timeout - (base::Clock::now() - start_);
  return send(access_, request, std::min(access_.timeout, left));
}

void Session::log_in() {
  bearer_.clear();
  const Request request{
      .method = "POST",
      .url = credentials_.endpoint,
      .body =
          fmt::format("grant_type=client_credentials&client_id={}&client_secret={}&scope=openid",
                      url_encoded(credentials_.client_id), url_encoded(credentials_.client_secret)),
      .content_type = "application/x-www-form-urlencoded"};
  const Response response = send_in_time(request);
  if (!response.succeeded()) throw_refusal(request, response);
  bearer_ = token_in(response.body, "access_token").value_or("");
  if (bearer_.empty()) throw Setback("the login at " + request.url + " gave no access token");
  secrets_.push_back(bearer_);
}

void Session::throw_refusal(const Request& request, const Response& response) const {
  const long status = response.status;
  std::string message = fmt::format("{} {}: HTTP {}", request.method, request.url, status);
  const std::string detail = censored(text_in(response.body, "detail"), secrets_);
  if (!detail.empty()) message += " (" + detail + ")";
  if (status == 507) {
    throw base::Error(base::Exit::try_later, "the pool has too few multicast addresses: " + message,
                      "wait for other jobs to end, or free what is left over with `assay fabric "
                      "sweep`");
  }
  if (status >= 500 || status == 408 || status == 409 || status == 429) throw Setback(message);
  if (denies_access(status) || (status == 400 && request.url == credentials_.endpoint)) {
    const bool by_certificate = access_.authentication == fabric::Authentication::certificate;
    throw base::Error(base::Exit::failed, "the credentials were refused: " + message,
                      "check fabric-authentication and " +
                          (by_certificate ? access_.certificate : access_.credentials).string());
  }
  throw base::Error(base::Exit::failed, message,
                    status / 100 == 3 ? "no redirect is followed; give the final address"
                                      : "check that this is the fabric manager's address");
}

std::optional<std::string> token_in(const std::string& body, const char* name) {
  std::string token = text_in(body, name);
  const auto is_visible = [](char letter) { return letter > ' ' && letter <= '~'; };
  if (token.empty() || token.size() > longest_token || !std::ranges::all_of(token, is_visible)) {
    return std::nullopt;
  }
  return token;
}

}  // namespace assay::client

#include "collectives/client/calls.hpp"

#include <algorithm>
#include <functional>
#include <optional>
#include <random>
#include <set>
#include <string>
#include <thread>
#include <vector>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "base/json.hpp"
#include "base/text.hpp"
#include "collectives/client/censor.hpp"
#include "collectives/client/credentials.hpp"
#include "collectives/client/https.hpp"

namespace assay::client {
namespace {

constexpr int most_attempts = 6;
constexpr std::size_t longest_token = 16384;

std::string text_in(const std::string& body, const char* name) {
  const auto object = base::try_parse_json(body);
  const auto member = object.find(name);
  return member != object.end() && member->is_string() ? member->get<std::string>() : "";
}

// The member `name` of a JSON object, if it is a token: text that is safe in a header and in a
// variable.
std::optional<std::string> token_in(const std::string& body, const char* name) {
  std::string token = text_in(body, name);
  const auto is_visible = [](char letter) { return letter > ' ' && letter <= '~'; };
  if (token.empty() || token.size() > longest_token || !std::ranges::all_of(token, is_visible)) {
    return std::nullopt;
  }
  return token;
}

bool denies_access(long status) { return status == 401 || status == 403; }

/// Authenticated requests to one fabric manager, which together end within the site's time limit.
class Session {
 public:
  explicit Session(fabric::Access access)
      : access_(std::move(access)),
        credentials_(read_credentials(access_)),
        secrets_{credentials_.password, credentials_.client_secret} {}

  /// `path` is below the collection of jobs. Returns a success or, if it is given, the status
  /// `tolerated`. Throws a Setback for what may pass, and an Error for the rest.
  Response ask(const std::string& method, const std::string& path, const std::string& body = "",
               std::optional<long> tolerated = std::nullopt) {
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

  /// Repeats `attempt` after each Setback, with back-off, a few times at most.
  void persist(const std::function<void()>& attempt) const {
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
          throw base::Error(
              setback.exit(),
              fmt::format("{} (gave up after {} {} in {})", setback.what(), tries,
                          tries == 1 ? "try" : "tries", base::describe_duration(spent)),
              setback.fix());
        }
        std::this_thread::sleep_for(pause);
      }
    }
  }

 private:
  Response send_in_time(const Request& request) const {
    const base::Seconds left = access_.total_timeout - (base::Clock::now() - start_);
    return send(access_, request, std::min(access_.timeout, left));
  }

  void log_in() {
    bearer_.clear();
    const Request request{
        .method = "POST",
        .url = credentials_.endpoint,
        .body = fmt::format(
            "grant_type=client_credentials&client_id={}&client_secret={}&scope=openid",
            url_encoded(credentials_.client_id), url_encoded(credentials_.client_secret)),
        .content_type = "application/x-www-form-urlencoded"};
    const Response response = send_in_time(request);
    if (!response.succeeded()) throw_refusal(request, response);
    bearer_ = token_in(response.body, "access_token").value_or("");
    if (bearer_.empty()) throw Setback("the login at " + request.url + " gave no access token");
    secrets_.push_back(bearer_);
  }

  [[noreturn]] void throw_refusal(const Request& request, const Response& response) const {
    const long status = response.status;
    std::string message = fmt::format("{} {}: HTTP {}", request.method, request.url, status);
    const std::string detail = censored(text_in(response.body, "detail"), secrets_);
    if (!detail.empty()) message += " (" + detail + ")";
    if (status == 507) {
      throw base::Error(base::Exit::try_later,
                        "the pool has too few multicast addresses: " + message,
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

  fabric::Access access_;
  base::Clock::time_point start_ = base::Clock::now();
  Credentials credentials_;
  std::string bearer_;
  std::vector<std::string> secrets_;
};

constexpr long not_found = 404;

std::string session_token(const Response& response) {
  const auto token = token_in(response.body, "sessionToken");
  if (!token) throw Setback("the fabric manager's reply holds no session token");
  return *token;
}

// A gateway's page of HTML can come with a 200, and then proves nothing.
void require_managers_reply(const Response& response) {
  if (!base::trim(response.body).empty() && base::try_parse_json(response.body).is_discarded()) {
    throw Setback("the fabric manager's reply is not JSON");
  }
}

// Every try looks first, since a create whose reply was lost may have succeeded.
fabric::Answer reserve_for(Session& session, const fabric::Call& call) {
  constexpr long conflict = 409;
  const nlohmann::json wanted{{"jobID", call.id}, {"mcastLimit", call.addresses}};
  fabric::Answer answer;
  int possible_creates = 0;
  session.persist([&] {
    Response response = session.ask("GET", "/" + call.id, "", not_found);
    if (response.status == not_found) {
      ++possible_creates;
      response = session.ask("POST", "", wanted.dump(), conflict);
    }
    if (response.status == conflict) {
      --possible_creates;
      throw Setback("the fabric manager answers HTTP 409 to the creation of " + call.id);
    }
    answer = {.token = session_token(response), .reused = possible_creates == 0};
  });
  return answer;
}

void end_step_of(Session& session, const fabric::Call& call) {
  nlohmann::json change;
  change["jobSteps"][call.step] = nullptr;
  session.persist([&] {
    const Response response = session.ask("PATCH", "/" + call.id, change.dump(), not_found);
    if (response.succeeded()) require_managers_reply(response);
  });
}

// A 404 is checked, since to believe a wrong one would leak the reservation.
void release_for(Session& session, const fabric::Call& call) {
  session.persist([&] {
    const Response response = session.ask("DELETE", "/" + call.id, "", not_found);
    if (response.succeeded()) {
      require_managers_reply(response);
    } else if (session.ask("GET", "/" + call.id, "", not_found).succeeded()) {
      throw Setback("the fabric manager still holds " + call.id + " after its release");
    }
  });
}

std::vector<std::string> ids_in(const Response& response) {
  const auto list = base::try_parse_json(response.body);
  const auto links = list.find("documentLinks");
  if (links == list.end() || !links->is_array()) {
    throw Setback("the fabric manager's reply is no list of reservations");
  }
  std::set<std::string> ids;
  for (const nlohmann::json& link : *links) {
    if (!link.is_string()) throw Setback("the fabric manager's list holds what is not a link");
    const auto& path = link.get_ref<const std::string&>();
    ids.insert(path.substr(path.rfind('/') + 1));
  }
  return {ids.begin(), ids.end()};
}

}  // namespace

fabric::Answer carry_out(const fabric::Call& call) {
  Session session(call.access);
  fabric::Answer answer;
  switch (call.action) {
    case fabric::Action::credentials:
      break;
    case fabric::Action::reserve:
      return reserve_for(session, call);
    case fabric::Action::end_step:
      end_step_of(session, call);
      break;
    case fabric::Action::release:
      release_for(session, call);
      break;
    case fabric::Action::list:
      session.persist([&] { answer.ids = ids_in(session.ask("GET", "/")); });
      break;
  }
  return answer;
}

}  // namespace assay::client

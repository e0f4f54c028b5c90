#include "collectives/client/calls.hpp"

#include <set>

#include <nlohmann/json.hpp>

#include "base/json.hpp"
#include "base/text.hpp"
#include "collectives/client/session.hpp"

namespace assay::client {
namespace {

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

#include "collectives/fabric/exchange.hpp"

#include <nlohmann/json.hpp>

#include "base/json.hpp"

namespace assay::fabric {
namespace {

constexpr const char* exchange_schema = "assay.fabric-exchange/1";

std::string message_text(nlohmann::json message) {
  message["schema"] = exchange_schema;
  return message.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) + "\n";
}

base::Error foreign_message() {
  return {base::Exit::failed, "Assay and its helper assay-fabric do not understand each other",
          "install both from one build"};
}

nlohmann::json message_in(std::string_view text) {
  auto message = base::parse_json(text);
  if (message.at("schema") != exchange_schema) throw foreign_message();
  return message;
}

}  // namespace

std::string encode(const Call& call) {
  const Access& access = call.access;
  return message_text(
      {{"action", action_names.at(static_cast<std::size_t>(call.action))},
       {"id", call.id},
       {"step", call.step},
       {"addresses", call.addresses},
       {"url", access.url},
       {"authentication", authentication_names.at(static_cast<std::size_t>(access.authentication))},
       {"credentials", access.credentials.string()},
       {"ca", access.ca.string()},
       {"certificate", access.certificate.string()},
       {"key", access.key.string()},
       {"verify", access.verify},
       {"timeout_s", access.timeout.count()},
       {"patience_s", access.total_timeout.count()}});
}

std::string encode(const Answer& answer) {
  return message_text({{"token", answer.token}, {"reused", answer.reused}, {"ids", answer.ids}});
}

std::string encode(const base::Error& failure) {
  return message_text(
      {{"exit", failure.exit_code()}, {"message", failure.what()}, {"fix", failure.fix()}});
}

Call decode_call(std::string_view text) try {
  const nlohmann::json message = message_in(text);
  const auto at = [&](const char* key) { return message.at(key).get<std::string>(); };
  const Access access{
      .url = at("url"),
      .authentication = base::Value{at("authentication"), "authentication"}.choice<Authentication>(
          authentication_names),
      .credentials = at("credentials"),
      .ca = at("ca"),
      .certificate = at("certificate"),
      .key = at("key"),
      .verify = message.at("verify").get<bool>(),
      .timeout = base::Seconds(message.at("timeout_s").get<double>()),
      .total_timeout = base::Seconds(message.at("patience_s").get<double>())};
  return {base::Value{at("action"), "action"}.choice<Action>(action_names), access, at("id"),
          at("step"), message.at("addresses").get<int>()};
} catch (const nlohmann::json::exception&) {
  throw foreign_message();
}

Answer decode_answer(std::string_view text) try {
  const nlohmann::json message = message_in(text);
  if (message.contains("exit")) {
    throw base::Error(static_cast<base::Exit>(message.at("exit").get<int>()),
                      message.at("message").get<std::string>(),
                      message.at("fix").get<std::string>());
  }
  return {message.at("token").get<std::string>(), message.at("reused").get<bool>(),
          message.at("ids").get<std::vector<std::string>>()};
} catch (const nlohmann::json::exception&) {
  throw foreign_message();
}

}  // namespace assay::fabric

// What passes to and from the fabric's helper, its part of a site profile, and the plug-in's input.
#include <cstdint>
#include <stdexcept>
#include <string>

#include "base/settings_file.hpp"
#include "cluster/options.hpp"
#include "collectives/client/censor.hpp"
#include "collectives/fabric/exchange.hpp"
#include "collectives/fabric/manager.hpp"
#include "collectives/fabric/policy.hpp"
#include "collectives/flux_shell/option.hpp"
#include "collectives/flux_shell/protocol.hpp"
#include "fuzz/parsers.hpp"

namespace assay::fuzz {
namespace {

bool takes_call(const std::string& text) {
  const std::string written = fabric::encode(fabric::decode_call(text));
  require(fabric::encode(surely([&] { return fabric::decode_call(written); })) == written,
          "a call comes back");
  return true;
}

bool takes_answer(const std::string& text) {
  try {
    const fabric::Answer answer = fabric::decode_answer(text);
    require(fabric::decode_answer(fabric::encode(answer)).token == answer.token,
            "a token comes back");
  } catch (const base::Error&) {
    return false;  // a helper's failure may have any message, even none
  }
  return true;
}

bool takes_site(const std::string& text) {
  const base::FileShape shape{"assay.site/1", {cluster::fabric_options()}};
  const fabric::Site site =
      fabric::resolve_site({{base::parse_settings(text, "site", shape).settings}});
  for (const int nodes : {1, 64, 100'000'000}) {
    const fabric::Decision decision =
        fabric::decide(site.policy, nodes, fabric::CollectivesMode::on);
    require(!decision.enabled || decision.addresses > 0, "collectives come with addresses");
  }
  return true;
}

bool takes_name(const std::string& text) {
  fabric::own_job_has_ended(text);
  return fabric::is_plain_https(text);
}

bool takes_servers_text(const std::string& text) {
  const std::string secret = "opensesame";
  const std::string shown = client::censored(text + secret + text, {secret});
  require(shown.find(secret) == std::string::npos, "no secret is shown");
  return true;
}

// The plug-in does without base/, and catches every exception at its entry points.
bool takes_plugin_option(const std::string& text) {
  flux_shell::Option option;
  try {
    option = flux_shell::read_option(text.starts_with('{') ? text.c_str() : nullptr, text.c_str());
  } catch (const std::exception&) {
    return false;
  }
  require(option.wait.count() >= 1 && option.wait.count() <= 3600, "the wait is in range");
  return true;
}

template <typename Message>
bool takes_message(const nlohmann::json& json) {
  std::string line;
  try {
    line = flux_shell::line_of(json.get<Message>());
  } catch (const nlohmann::json::exception&) {
    return false;
  }
  require(line.find('\n') == line.size() - 1, "a message is one line");
  require(flux_shell::line_of(nlohmann::json::parse(line).get<Message>()) == line,
          "a message comes back");
  return true;
}

bool takes_plugin_message(const std::string& text) {
  const auto json = nlohmann::json::parse(text, nullptr, false);
  return takes_message<flux_shell::Question>(json) || takes_message<flux_shell::Outcome>(json) ||
         takes_message<flux_shell::Promise>(json) || takes_message<flux_shell::Farewell>(json);
}

Parsers& parsers() {
  static Parsers all{
      {'c', "call", takes_call},
      {'a', "answer", takes_answer},
      {'s', "site", takes_site},
      {'n', "name", takes_name},
      {'t', "servers text", takes_servers_text},
      {'o', "plugin option", takes_plugin_option},
      {'m', "plugin message", takes_plugin_message},
  };
  return all;
}

}  // namespace
}  // namespace assay::fuzz

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  return assay::fuzz::parsers().run(data, size);
}

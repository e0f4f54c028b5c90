#include "cli/doctor/checks.hpp"

#include <algorithm>
#include <array>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "base/console.hpp"
#include "base/secrets.hpp"
#include "base/signals.hpp"
#include "base/text.hpp"
#include "report/json.hpp"

namespace assay::doctor {

void Checks::run(const std::string& name, const std::vector<std::string>& needs,
                 const std::function<std::string()>& look) {
  for (const Check& earlier : std::vector(checks_)) {
    if (earlier.state == State::ok || std::ranges::count(needs, earlier.name) == 0) continue;
    checks_.push_back({name, State::skipped, "not checked, as '" + earlier.name + "' did not pass",
                       "see to '" + earlier.name + "' first"});
    return;
  }
  base::show_live_line("checking: " + name);
  try {
    checks_.push_back({name, State::ok, base::masked(look())});
  } catch (const CannotRun& why) {
    checks_.push_back(
        {name, State::skipped, "not checked: " + base::masked(why.what()), why.fix()});
  } catch (const base::Error& error) {
    checks_.push_back({name, State::failed, base::masked(error.what()), base::masked(error.fix())});
  }
  base::throw_if_stopped();
}

bool Checks::any_failed() const {
  return std::ranges::count(checks_, State::failed, &Check::state) > 0;
}

std::string Checks::present(bool json, const char* schema) const {
  using Json = nlohmann::ordered_json;
  constexpr std::array names{"ok", "failed", "skipped"};
  Json top{{"schema", schema}, {"checks", Json::array()}};
  std::string text;
  for (const Check& check : checks_) {
    const char* state = names.at(static_cast<std::size_t>(check.state));
    const bool ok = check.state == State::ok;
    top["checks"].push_back({{"name", check.name},
                             {"ok", ok},
                             {"state", state},
                             {"detail", check.detail},
                             {"fix", ok ? Json() : Json(check.fix)}});
    text += fmt::format("{:<9}{:<15}{}\n", state, check.name, check.detail);
    if (!ok) text += fmt::format("{:<24}fix: {}\n", "", check.fix);
  }
  return json ? report::json_text(top) : base::printable(text);
}

}  // namespace assay::doctor

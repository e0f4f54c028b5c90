#include "fabric_manager/faults.hpp"

#include <set>
#include <sstream>
#include <stdexcept>

#include "base/text.hpp"

namespace assay::stand_in {
namespace {

Fault parse_fault(const std::string& line) {
  static const std::set<std::string> calls{"any",      "login",   "get",  "create",   "list",
                                           "end-step", "release", "tree", "free-tree"};
  static const std::set<std::string> kinds{"expire", "html", "malformed", "empty",
                                           "stall",  "late", "lost",      "redirect"};
  const auto require = [&](bool holds) {
    if (!holds) throw std::runtime_error("not CALL KIND [times=N] [every=N] [seconds=S]: " + line);
  };
  Fault fault;
  std::istringstream words(line);
  words >> fault.call >> fault.kind;
  const int status = base::to_number<int>(fault.kind).value_or(0);
  require(calls.contains(fault.call));
  require(kinds.contains(fault.kind) || (status >= 400 && status < 600));
  for (std::string word; words >> word;) {
    const std::string name = word.substr(0, word.find('='));
    const double value = base::to_number<double>(word.substr(word.find('=') + 1)).value_or(0);
    require(value > 0 && value < 1e6);
    if (name == "seconds") {
      fault.seconds = value;
    } else if (name == "times") {
      fault.times = static_cast<int>(value);
    } else {
      require(name == "every" && value >= 1);
      fault.every = static_cast<int>(value);
    }
  }
  return fault;
}

}  // namespace

std::vector<Fault> parse_faults(std::string_view text) {
  std::vector<Fault> faults;
  std::istringstream lines{std::string(text)};
  for (std::string line; std::getline(lines, line);) {
    if (!base::trim(line).empty()) faults.push_back(parse_fault(line));
  }
  return faults;
}

std::optional<Fault> next_fault(std::vector<Fault>& faults, const std::string& call) {
  std::optional<Fault> due;
  for (Fault& fault : faults) {
    if ((fault.call != "any" && fault.call != call) || fault.times == 0) continue;
    if (++fault.seen % fault.every != 0 || due) continue;
    if (fault.times) --*fault.times;
    due = fault;
  }
  return due;
}

}  // namespace assay::stand_in

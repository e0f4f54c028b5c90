#include <re2/re2.h>

#include "base/text.hpp"
#include "readers/benchmark/rules.hpp"

namespace assay::readers::benchmark {

Regex::Regex(const base::Value& pattern) {
  RE2::Options options(RE2::Latin1);
  options.set_log_errors(false);
  regex_ = std::make_shared<const RE2>(pattern.text, options);
  if (regex_->ok()) return;
  throw pattern.wrong("is not a valid pattern: " + base::printable(regex_->error()),
                      "use RE2's syntax, which has no look-around or back-references");
}

bool Regex::is_in(std::string_view text) const {
  return regex_ && RE2::PartialMatch({text.data(), text.size()}, *regex_);
}

bool Regex::is_all_of(std::string_view text) const {
  return regex_ && RE2::FullMatch({text.data(), text.size()}, *regex_);
}

Regex::Groups Regex::search(std::string_view text, bool whole) const {
  if (!regex_) return {};
  std::vector<re2::StringPiece> found(regex_->NumberOfCapturingGroups() + 1);
  if (!regex_->Match({text.data(), text.size()}, 0, text.size(),
                     whole ? RE2::ANCHOR_BOTH : RE2::UNANCHORED, found.data(),
                     static_cast<int>(found.size()))) {
    return {};
  }
  Groups groups;
  for (const re2::StringPiece piece : found) groups.emplace_back(piece.data(), piece.size());
  return groups;
}

Regex::Groups Regex::find(std::string_view text) const { return search(text, false); }
Regex::Groups Regex::match(std::string_view text) const { return search(text, true); }

bool Regex::has_group(const std::string& name) const {
  return regex_ && regex_->NamedCapturingGroups().contains(name);
}

std::string_view Regex::group(const Groups& groups, const std::string& name) const {
  return has_group(name) ? groups.at(regex_->NamedCapturingGroups().at(name)) : std::string_view();
}

void Regex::blank_out(std::string& text) const {
  if (regex_) RE2::GlobalReplace(&text, *regex_, " ");
}

}  // namespace assay::readers::benchmark

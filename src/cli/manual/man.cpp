#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include <fmt/format.h>

#include "base/error.hpp"
#include "base/text.hpp"
#include "base/version.hpp"
#include "cli/frame/dispatch.hpp"
#include "cli/frame/help.hpp"
#include "cli/manual/topic.hpp"

namespace assay::manual {
namespace {

unsigned code_point(std::string_view character) {
  unsigned point = static_cast<unsigned char>(character[0]) & (0x7FU >> character.size());
  for (const unsigned char byte : character.substr(1)) point = point << 6U | (byte & 0x3FU);
  return point;
}

// Formatters turn ASCII's quotes and dashes into others, which a shell would not take.
std::string roff(std::string_view text) {
  constexpr std::string_view special = "\\-'`\"~^";
  const std::vector<std::string_view> escapes = base::words(R"(\e \- \(aq \(ga \(dq \(ti \(ha)");
  std::string out = text.starts_with('.') ? "\\&" : "";
  while (!text.empty()) {
    const std::size_t length = std::max<std::size_t>(1, base::character_length(text));
    if (length > 1) {
      out += fmt::format("\\[u{:04X}]", code_point(text.substr(0, length)));
    } else if (const auto which = special.find(text[0]); which != std::string_view::npos) {
      out += escapes[which];
    } else {
      out += text[0];
    }
    text.remove_prefix(length);
  }
  return out;
}

std::string bold(std::string_view text) { return "\\fB" + roff(text) + "\\fR"; }

std::string reference(const std::vector<std::string>& words) {
  return bold(base::join(words, "-")) + "(1)";
}

std::string item(const std::string& tag, std::string_view text) {
  return fmt::format(".TP\n{}\n{}\n", tag, roff(text));
}

std::string notes_text(std::string_view notes) {
  std::string out;
  bool verbatim = false;
  bool starts_paragraph = true;
  for (const std::string_view line : base::split(notes, '\n')) {
    const bool indented = line.starts_with("  ");
    if (verbatim && !indented) out += ".fi\n.RE\n";
    if (indented != verbatim || line.empty()) starts_paragraph = true;
    if (!line.empty()) {
      if (starts_paragraph) out += indented ? ".PP\n.RS 2\n.nf\n" : ".PP\n";
      out += roff(line.substr(indented ? 2 : 0)) + "\n";
      starts_paragraph = false;
    }
    verbatim = indented;
  }
  return verbatim ? out + ".fi\n.RE\n" : out;
}

std::string option_item(const base::Option& option) {
  std::vector<std::string> flags;
  for (const std::string& flag : cli::spellings(option)) flags.push_back(bold(flag));
  std::string tag = base::join(flags, ", ");
  if (option.arity != base::Arity::flag) tag += " \\fI" + roff(option.value_name) + "\\fR";
  return item(tag, cli::option_help(option));
}

// Without a default, so that the compiler names a code that is missing here.
std::string_view meaning_of(base::Exit exit) {
  using enum base::Exit;
  switch (exit) {
    case done:
      return "Done, whatever the verdict";
    case failed:
      return "The work failed, or a step refused";
    case usage:
      return "Wrong usage or input";
    case gate:
      return "The --fail-if gate tripped";
    case unfinished:
      return "Out of time or budget; the same command resumes";
    case too_many_ranks:
      return "More ranks than GPUs or CPUs";
    case no_gpu:
      return "No usable GPU";
    case mismatch:
      return "The binding audit found a mismatch";
    case try_later:
      return "Nothing was created; try again later";
    case timed_out:
      return "assay run timed out";
  }
  return {};
}

std::string sections_for_every_command() {
  std::string out = ".SH ENVIRONMENT\n";
  out += item(bold("ASSAY_") + "\\fIFLAG\\fR",
              "The value of a flag of an experiment, as ASSAY_MAX_PAIRS for --max-pairs. A flag "
              "beats the experiment file, which beats a variable, which beats the site profile.");
  out += item(bold("NO_COLOR"), "Turns colour off");
  out += ".SH FILES\nUnder the prefix that Assay is installed in:\n";
  out += item(bold("share/assay"), "Site profiles, the catalogue of apps, readers and experiments");
  out += item(bold("share/doc/assay"), "The manual, from README.md on, and the examples");
  out += item(bold("lib/assay/flux"), "The plug-in for Flux's job shell");
  out += ".SH EXIT STATUS\n";
  for (int code = 0; code < 128; ++code) {
    if (const auto meaning = meaning_of(static_cast<base::Exit>(code)); !meaning.empty())
      out += item(bold(std::to_string(code)), meaning);
  }
  return out + item(bold("128+n"), "Stopped by signal n, with all results kept") +
         ".PP\nOtherwise, assay run returns the status of the application.\n";
}

}  // namespace

std::string man_page(const Topic& topic, std::string_view date) {
  const std::string name = base::join(topic.words, "-");
  std::string title = name;
  for (char& one : title) {
    if (one >= 'a' && one <= 'z') one = static_cast<char>(one - 'a' + 'A');
  }
  const std::string usage =
      topic.members.empty() ? fmt::format("[flags] {}", topic.operands) : "COMMAND [flags] ...";
  std::string out = fmt::format(
      ".TH {} 1 {} \"Assay {}\" \"Assay Manual\"\n.nh\n.ad l\n.SH NAME\n{} \\- {}\n"
      ".SH SYNOPSIS\n{} {}\n.SH DESCRIPTION\n{}.\n{}",
      roff(title), date, base::version(), roff(name), roff(topic.summary),
      bold(base::join(topic.words, " ")), roff(base::trim(usage)), roff(topic.summary),
      notes_text(topic.notes));
  if (!topic.members.empty()) out += ".SH COMMANDS\n";
  for (const Topic& member : topic.members) out += item(reference(member.words), member.summary);
  out += ".SH OPTIONS\n";
  for (const base::OptionGroup& group : topic.options) {
    if (group.options.empty()) continue;
    if (topic.options.size() > 1) out += ".SS " + roff(group.title) + "\n";
    for (const base::Option& option : group.options) out += option_item(option);
  }
  if (topic.words.size() == 1) return out + sections_for_every_command();
  return out + ".SH SEE ALSO\n" + reference({topic.words.begin(), topic.words.end() - 1}) + "\n";
}

}  // namespace assay::manual

#include "cli/manual/topic.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "cli/commands/commands.hpp"
#include "cli/frame/dispatch.hpp"
#include "cli/workflow/commands.hpp"

namespace assay::manual {
namespace {

constexpr base::Option help_flag{"help", base::Arity::flag, "", "Print a short help"};

Topic describe(const cli::Command& command) {
  Topic topic{{"assay"},        command.summary, command.operands,
              command.examples, command.options, command.takes_the_rest};
  for (const std::string_view word : base::words(command.name)) topic.words.emplace_back(word);
  base::OptionGroup general{"General", {help_flag}};
  if (command.subcommands != nullptr) {
    for (const cli::Command& member : command.subcommands())
      topic.members.push_back(describe(member));
  } else {
    general.options.push_back({"json", base::Arity::flag, "", cli::json_help});
  }
  topic.options.push_back(general);
  return topic;
}

// Placeholders are in capitals.
bool is_literal(std::string_view word) {
  const auto is_letter = [](char one) { return one >= 'a' && one <= 'z'; };
  return !word.empty() && is_letter(word.front()) &&
         std::ranges::all_of(word, [&](char one) { return is_letter(one) || one == '-'; });
}

// Of "text (the default), json or csv", which starts a help text or follows its colon, and of a
// later "; auto is".
std::vector<std::string> choices_in(std::string_view help) {
  std::string text(help);
  if (const auto open = text.find(" ("), close = text.find(')');
      open < close && close != std::string::npos)
    text.erase(open, close - open + 1);
  if (const auto colon = text.find(": "); colon != std::string::npos) text.erase(0, colon + 2);
  const std::vector<std::string_view> words = base::words(text);
  std::vector<std::string> choices;
  std::size_t at = 0;
  for (; at < words.size() && words[at].ends_with(','); ++at)
    choices.emplace_back(words[at].substr(0, words[at].size() - 1));
  if (choices.empty() || at + 2 >= words.size() || words[at + 1] != "or") return {};
  choices.emplace_back(words[at]);
  choices.emplace_back(words[at + 2].substr(0, words[at + 2].find(';')));
  if (at + 4 < words.size() && words[at + 2].ends_with(';') && words[at + 4] == "is")
    choices.emplace_back(words[at + 3]);
  std::erase_if(choices, [](const std::string& word) { return !is_literal(word); });
  return choices;
}

}  // namespace

Topic describe_assay() {
  Topic assay{.words = {"assay"},
              .summary = "Performance experiments on HPC clusters",
              .notes = cli::purpose,
              .options = {{"General",
                           {help_flag, {"version", base::Arity::flag, "", "Print the version"}}}}};
  for (const cli::Command& command : cli::all_commands())
    assay.members.push_back(describe(command.program.empty() ? command : cli::workflow_command()));
  return assay;
}

std::vector<const Topic*> flattened(const Topic& topic) {
  std::vector<const Topic*> all{&topic};
  for (const Topic& member : topic.members) {
    const std::vector<const Topic*> below = flattened(member);
    all.insert(all.end(), below.begin(), below.end());
  }
  return all;
}

Offer offer_for(const base::Option& option) {
  Offer offer;
  for (const std::string_view form : base::split(option.value_name, '|')) {
    if (is_literal(form)) offer.words.emplace_back(form);
    if (form == "FILE" || form == "PATH") offer.names = Offer::Names::files;
    if (form == "DIR") offer.names = Offer::Names::folders;
    if (form == "CMD" || form == "PROGRAM") offer.names = Offer::Names::programs;
  }
  if (offer.words.empty()) offer.words = choices_in(option.help);
  return offer;
}

std::vector<std::string> actions_of(const Topic& topic) {
  std::vector<std::string> actions;
  const auto add_first_word = [&](std::string_view text) {
    if (text.starts_with('[')) text.remove_prefix(1);
    const std::vector<std::string_view> words = base::words(text);
    if (!words.empty() && is_literal(words[0])) actions.emplace_back(words[0]);
  };
  for (const std::string_view form : base::split(topic.operands, '|')) add_first_word(form);
  bool listing = false;
  for (const std::string_view line : base::split(topic.notes, '\n')) {
    listing = line == "Actions:" || (listing && line.starts_with(' '));
    if (listing) add_first_word(line);
  }
  return actions;
}

std::vector<std::string> member_names(const Topic& topic) {
  std::vector<std::string> names;
  names.reserve(topic.members.size());
  for (const Topic& member : topic.members) names.push_back(member.words.back());
  return names;
}

}  // namespace assay::manual

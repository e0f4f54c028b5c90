#include <array>
#include <string>
#include <string_view>
#include <vector>

#include <fmt/format.h>

#include "base/command.hpp"
#include "base/text.hpp"
#include "cli/frame/dispatch.hpp"
#include "cli/manual/topic.hpp"

namespace assay::manual {
namespace {

// It needs bash 4, but not the bash-completion package.
constexpr std::string_view bash_driver = R"bash(
# _assay_offer TEXT none|files|folders|programs WORDS
_assay_offer() {
  mapfile -t COMPREPLY < <(
    compgen -W "$3" -- "$1"
    if [[ $2 == programs && $1 && $1 != */* ]]; then compgen -c -- "$1"; fi
  )
  case $2 in
    files | programs) compopt -o default ;;
    folders) compopt -o dirnames ;;
  esac 2>/dev/null
  return 0
}

_assay() {
  local command=assay members actions switches takes_the_rest
  local -A values
  local typed=() word glued='' flag='' operands=0 dashes=''
  # Bash cuts words at = and :.
  for word in "${COMP_WORDS[@]:0:COMP_CWORD+1}"; do
    if [[ $glued || $word == [=:] ]]; then typed[-1]+=$word; else typed+=("$word"); fi
    if [[ $word == [=:] ]]; then glued=yes; else glued=''; fi
  done
  _assay_describe "$command"
  for word in "${typed[@]:1:${#typed[@]}-2}"; do
    if [[ $flag ]]; then
      flag=''
    elif [[ $word == -- && ! $dashes ]]; then
      dashes=yes
    elif [[ $word == -?* && ! $dashes ]]; then
      if [[ ${values[$word]:-} ]]; then flag=$word; fi
    elif [[ $members ]]; then
      if [[ $word != help ]]; then command+=" $word" && _assay_describe "$command"; fi
    else
      operands=$((operands + 1))
      if [[ $takes_the_rest ]]; then dashes=yes; fi
    fi
  done
  word=${typed[-1]}
  if [[ ! $flag && ! $dashes && $word == --*=* ]]; then flag=${word%%=*} word=${word#*=}; fi
  if [[ $flag ]]; then
    local offer=${values[$flag]:-none }
    _assay_offer "$word" "${offer%% *}" "${offer#* }"
  elif [[ $word == -* && ! $dashes ]]; then
    _assay_offer "$word" none "$switches ${!values[*]}"
  elif [[ $members ]]; then
    _assay_offer "$word" none "$members"
  elif [[ $actions && $operands == 0 ]]; then
    _assay_offer "$word" none "$actions"
  elif [[ $takes_the_rest && $operands == 0 ]]; then
    _assay_offer "$word" programs ''
  else
    _assay_offer "$word" files ''
  fi
}

complete -F _assay assay
)bash";

std::string bash_case(const Topic& topic) {
  constexpr std::array kinds{"none", "files", "folders", "programs"};
  std::vector<std::string> switches;
  std::string values;
  for (const base::OptionGroup& group : topic.options) {
    for (const base::Option& option : group.options) {
      if (option.arity == base::Arity::flag) {
        base::append(switches, cli::spellings(option));
        continue;
      }
      const Offer offer = offer_for(option);
      for (const std::string& flag : cli::spellings(option)) {
        values += fmt::format("      values[{}]='{} {}'\n", flag,
                              kinds.at(static_cast<std::size_t>(offer.names)),
                              base::join(offer.words, " "));
      }
    }
  }
  const auto list = [](const std::vector<std::string>& words) {
    return base::quote(base::join(words, " "));
  };
  return fmt::format(
      "    {})\n      members={} actions={} takes_the_rest={}\n      switches={}\n{}      ;;\n",
      list(topic.words), list(member_names(topic)), list(actions_of(topic)),
      topic.takes_the_rest ? "yes" : "''", list(switches), values);
}

// For a field of one of _arguments' specifications.
std::string zsh_field(std::string_view text) {
  std::string out;
  for (const char one : text) {
    if (std::string_view("\\[]:").find(one) != std::string_view::npos) out += '\\';
    out += one;
  }
  return out;
}

std::string zsh_action(const Offer& offer) {
  constexpr std::array finders{" ", "_files", "_files -/", "_command_names -e"};
  const char* finder = finders.at(static_cast<std::size_t>(offer.names));
  if (offer.words.empty()) return finder;
  const std::string words = base::join(offer.words, " ");
  if (offer.names == Offer::Names::none) return "(" + words + ")";
  return fmt::format("{{compadd {}; {}}}", words, finder);
}

std::vector<std::string> zsh_flags(const Topic& topic) {
  std::vector<std::string> specifications;
  for (const base::OptionGroup& group : topic.options) {
    for (const base::Option& option : group.options) {
      const bool repeats =
          option.arity == base::Arity::repeated || option.arity == base::Arity::named;
      for (const std::string& flag : cli::spellings(option)) {
        const bool has_value = option.arity != base::Arity::flag;
        std::string text =
            fmt::format("{}{}{}[{}]", repeats ? "*" : "", flag,
                        has_value && flag.starts_with("--") ? "=" : "", zsh_field(option.help));
        if (has_value)
          text += ":" + zsh_field(option.value_name) + ":" + zsh_action(offer_for(option));
        specifications.push_back(text);
      }
    }
  }
  return specifications;
}

std::string zsh_arguments(std::string_view switches,
                          const std::vector<std::string>& specifications) {
  std::string out = fmt::format("  _arguments {} :", switches);
  for (const std::string& one : specifications) out += " \\\n    " + base::quote(one);
  return out;
}

std::string zsh_group_body(const Topic& group, const std::string& function) {
  std::vector<std::string> specifications = zsh_flags(group);
  base::append(specifications, {"1:command:->command", "*::argument:->member"});
  std::string members;
  for (const Topic& member : group.members)
    members += "    " + base::quote(member.words.back() + ":" + zsh_field(member.summary)) + "\n";
  return fmt::format(
      "  local curcontext=$curcontext state state_descr line\n"
      "  local -A opt_args\n"
      "  local -a members=(\n{0}  )\n"
      "{1} && return\n"
      "  case $state in\n"
      "    command) _describe command members ;;\n"
      "    member) (( $+functions[{2}-$words[1]] )) && {2}-$words[1] ;;\n"
      "  esac\n",
      members, zsh_arguments("-C", specifications), function);
}

std::string zsh_command_body(const Topic& command) {
  std::vector<std::string> specifications = zsh_flags(command);
  if (const auto actions = actions_of(command); !actions.empty())
    specifications.push_back("1:action:" + zsh_action({actions}));
  if (command.takes_the_rest) {
    base::append(specifications, {"(-)1:program:_command_names -e", "*:argument:_files"});
  } else {
    specifications.push_back("*:" + zsh_field(command.operands) + ":_files");
  }
  return zsh_arguments("-S", specifications) + "\n";
}

}  // namespace

std::string bash_completion(const Topic& assay) {
  std::string out =
      "# Completion of assay for bash. The build writes this file.\n\n"
      "_assay_describe() {\n"
      "  members='' actions='' takes_the_rest='' switches='' values=()\n"
      "  case $1 in\n";
  for (const Topic* topic : flattened(assay)) out += bash_case(*topic);
  return out + "  esac\n}\n" + std::string(bash_driver);
}

std::string zsh_completion(const Topic& assay) {
  std::string out = "#compdef assay\n# The build writes this file.\n";
  for (const Topic* topic : flattened(assay)) {
    const std::string function = "_" + base::join(topic->words, "-");
    out += fmt::format(
        "\n{}() {{\n{}}}\n", function,
        topic->members.empty() ? zsh_command_body(*topic) : zsh_group_body(*topic, function));
  }
  return out + "\n_assay \"$@\"\n";
}

}  // namespace assay::manual

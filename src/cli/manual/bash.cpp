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

}  // namespace assay::manual

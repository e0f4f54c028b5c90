# usage: zsh -f press-tab.zsh bash|zsh SETUP LINE...
# Types each LINE, a tab and a return into that shell on a terminal, and prints the arguments that
# `assay` then gets.
zmodload zsh/zpty
if [[ $1 == bash ]]; then zpty shell bash --norc --noprofile -i; else zpty shell zsh -f -i; fi
type_line() {
  zpty -w shell "$1"
  zpty -r shell screen '*<ready>*'
}
type_line "PS1='<''ready>'; $2; assay() { echo \"\$*\" >>typed; }"
for line in "${@:3}"; do type_line "$line"$'\t'; done
zpty -d shell
cat typed

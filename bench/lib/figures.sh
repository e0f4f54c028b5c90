# shellcheck shell=bash
# What a benchmark is written with. It is given $assay, the program, and $scratch, an empty folder.

rounds=${BENCH_ROUNDS:-7}
row_format='%-32s %10s %10s  %-18s %6s  %-12s %s\n'

describe_machine() {
  local cpu
  cpu=$(sed -n '/^model name/{s/.*: //p;q}' /proc/cpuinfo)
  echo "${cpu:-$(uname -m)}, $(nproc) CPUs, $(uname -sr), load $(cut -d ' ' -f 1 /proc/loadavg)"
}

print_header() {
  # shellcheck disable=SC2059
  printf "$row_format" figure assay peer '' ratio goal ''
}

# interleave OURS THEIRS: calls two functions once a round, taking turns to go first, so that drift
# falls on both. The first round warms the caches and is dropped.
interleave() {
  local round
  for ((round = 0; round <= rounds; round++)); do
    if ((round % 2)); then "$1"; fi
    "$2"
    if ! ((round % 2)); then "$1"; fi
    if ((round == 0)); then rm -f "${scratch:?}"/*.series; fi
  done
}

# record SERIES SECONDS
record() {
  if [[ ! $2 =~ ^[0-9][0-9.eE+-]*$ ]]; then
    echo "error: '$2' is not a time for $1" >&2
    return 1
  fi
  echo "$2" >>"${scratch:?}/$1.series"
}

# timed SERIES COMMAND...: records how long the command takes, and leaves its stdout in
# $scratch/stdout.
timed() {
  local start=$EPOCHREALTIME end
  if ! "${@:2}" >"${scratch:?}/stdout" 2>"$scratch/stderr"; then
    cat "$scratch/stderr" >&2
    return 1
  fi
  end=$EPOCHREALTIME
  record "$1" "$((${end/./} - ${start/./}))e-6"
}

median() {
  sort -g "${scratch:?}/$1.series" |
    awk '{ v[NR] = $1 } END { print (v[int((NR + 1) / 2)] + v[int(NR / 2) + 1]) / 2 }'
}

# figure TITLE OUR_SERIES PEER THEIR_SERIES LOW HIGH: the goal is a ratio of medians in [LOW, HIGH].
figure() {
  local ours theirs
  ours=$(median "$2")
  theirs=$(median "$4")
  awk -v format="$row_format" -v title="$1" -v ours="$ours" -v peer="$3" -v theirs="$theirs" \
    -v low="$5" -v high="$6" '
    function show(s) { return s < 0.9995 ? sprintf("%.3g ms", s * 1e3) : sprintf("%.3g s", s) }
    BEGIN {
      ratio = ours / theirs
      printf format, title, show(ours), show(theirs), peer, sprintf("%.2f", ratio),
        (low > 0 ? low " to " high : "at most " high),
        (ratio >= low && ratio <= high ? "met" : "missed")
    }'
}

# within TITLE SERIES UNIT MOST
within() {
  awk -v format="$row_format" -v title="$1" -v value="$(median "$2")" -v unit="$3" -v most="$4" \
    'BEGIN { printf format, title, sprintf("%.3g %s", value, unit), "", "", "",
      "under " most " " unit, (value < most ? "met" : "missed") }'
}

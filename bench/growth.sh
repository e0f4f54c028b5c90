# shellcheck shell=bash
# Time and peak memory at one size and at ten times that.
: "${assay:?}" "${scratch:?}" "${row_format:?}"

tools=$(dirname "$assay")/../bench
results=$scratch/results
most=12

# sized SERIES COMMAND...: records the time and the peak memory of the largest process.
sized() { timed "$1" env time -f %M -a -o "$scratch/$1_kb.series" "${@:2}"; }

# growth TITLE SERIES: from SERIES_1 to SERIES_10.
growth() {
  awk -v format="$row_format" -v title="$1" -v most=$most \
    -v time1="$(median "$2_1")" -v time10="$(median "$2_10")" \
    -v kb1="$(median "$2_1_kb")" -v kb10="$(median "$2_10_kb")" '
    function row(title, small, large, unit) {
      printf format, title, sprintf("%.3g %s", large, unit), sprintf("%.3g %s", small, unit),
        "at a tenth", sprintf("%.2f", large / small), "at most " most,
        (large <= most * small ? "met" : "missed")
    }
    BEGIN {
      row(title, time1, time10, "s")
      row("  its memory", kb1 * 1024 / 1e6, kb10 * 1024 / 1e6, "MB")
    }'
}

# at_both_sizes FUNCTION: the small size is the noisier, so it runs before and after the large.
at_both_sizes() {
  local times
  for times in 1 10 1; do "$1" $times; done
}

# A resume reads the whole journal, adds one pair and writes the report.
pairs() {
  local compare=("$assay" compare --out "$results" true true) count=$((500 * $1))
  rm -rf "$results"
  sized "running_$1" "${compare[@]}" --min-pairs $count --max-pairs $count
  for _ in 1 2 3; do
    count=$((count + 1))
    sized "resuming_$1" "${compare[@]}" --min-pairs $count --max-pairs $count
    sized "report_$1" "$assay" report --format html "$results"
  done
  timed check "$assay" report --json "$results"
  jq -e ".results[0].pairs == $count" "$scratch/stdout" >/dev/null
}

table() {
  awk -v rows=$((10000 * $1)) 'BEGIN {
    print "order,a,b"
    while (rows--) print (rand() < 0.5 ? "AB" : "BA") "," 10 + rand() "," 10 + rand()
  }' >"$scratch/pairs.csv"
  sized "table_$1" "$assay" analyze --pairs $((10000 * $1)) "$scratch/pairs.csv"
}

real_ranks() {
  sized "real_ranks_$1" "$assay" run --cluster local --launcher none --allow-oversubscribe \
    --ranks $((20 * $1)) -- true
}

rank_records() {
  "$tools/intake" write "$scratch/intake" $((1114 * $1)) 96
  sized "rank_records_$1" "$tools/intake" read "$scratch/intake" $((1114 * $1)) 96
  rm -r "$scratch/intake"
}

# One line in ten is a sample. The output passes through a rank's wrapper, the log and the reader.
output() {
  awk -v lines=$((40000 * $1)) 'BEGIN {
    while (lines--) {
      if (lines % 10) printf "iteration %9d has a residual of %.6e\n", lines, rand()
      else printf "iteration %9d of the solver took %.5f ms\n", lines, 1 + rand()
    }
  }' >"$scratch/output"
  rm -rf "$results"
  sized "output_$1" "$assay" compare --cluster local --ranks 1 --launcher none --pairs 6 --warmup 0 \
    --metric 'step=took (\S+) (ms)' --out "$results" "cat $scratch/output" "cat $scratch/output"
  rm -r "$results" "$scratch/output"
}

trace() {
  "$tools/trace" write text $((100000 * $1)) "$scratch/trace"
  sized "trace_$1" "$tools/trace" read $((100000 * $1)) "$scratch/trace"
  rm "$scratch/trace"
}

for case in pairs table real_ranks rank_records output trace; do at_both_sizes $case; done
growth 'running 5,000 pairs' running
growth 'resuming them' resuming
growth 'their report' report
growth 'a fixed test of 100,000 pairs' table
growth 'running 200 ranks' real_ranks
growth 'records of 1,069,440 ranks' rank_records
growth '12 runs that print 20 MB each' output
growth 'a trace of a million tasks' trace

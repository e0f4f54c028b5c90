# shellcheck shell=bash
# Planning a run on 11,136 nodes of 96 ranks.
: "${assay:?}" "${scratch:?}" "${rounds:?}" "${row_format:?}"

for ((round = 0; round < rounds; round++)); do
  timed plan env time -f %M -a -o "$scratch/plan_kb.series" \
    "$assay" run --dry-run --cluster slurm --nodes 11136 --ranks-per-node 96 -- ./app
done
longest=$(wc -L <"$scratch/stdout")

# shellcheck disable=SC2016 # awk's own variables
awk -v format="$row_format" -v seconds="$(median plan)" -v kb="$(median plan_kb)" -v longest="$longest" '
  function row(title, text, value, limit, goal) {
    printf format, title, text, "", "", "", goal, (value < limit ? "met" : "missed")
  }
  BEGIN {
    row("dry run, 11,136 x 96", sprintf("%.3g ms", seconds * 1e3), seconds, 1, "under 1 s")
    row("  its memory", sprintf("%.3g MB", kb * 1024 / 1e6), kb * 1024, 200e6, "under 200 MB")
    row("  its longest command", longest " B", longest, 131072, "under 128 KiB")
  }'

# shellcheck shell=bash
# Taking in the records of the largest machine's ranks: the fold, the audit and the table.
: "${assay:?}" "${scratch:?}" "${row_format:?}"

intake=$(dirname "$assay")/../bench/intake
"$intake" write "$scratch/intake" 11136 96
for _ in 1 2 3; do
  timed intake_whole "$intake" read "$scratch/intake" 11136 96
  read -r seconds megabytes <"$scratch/stdout"
  record intake_seconds "$seconds"
  record intake_megabytes "$megabytes"
done
rm -r "$scratch/intake"

# within TITLE SERIES UNIT MOST
within() {
  awk -v format="$row_format" -v title="$1" -v value="$(median "$2")" -v unit="$3" -v most="$4" \
    'BEGIN { printf format, title, sprintf("%.3g %s", value, unit), "", "", "",
      "under " most " " unit, (value < most ? "met" : "NOT MET") }'
}
within 'records of 1,069,056 ranks' intake_seconds s 3
within 'their peak memory' intake_megabytes MB 300

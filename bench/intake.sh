# shellcheck shell=bash
# Taking in the records of the largest machine's ranks: the fold, the audit and the table.
: "${assay:?}" "${scratch:?}" "${rounds:?}"

intake=$(dirname "$assay")/../bench/intake
"$intake" write "$scratch/intake" 11136 96
for ((round = 0; round < rounds; round++)); do
  timed intake_whole "$intake" read "$scratch/intake" 11136 96
  read -r seconds megabytes <"$scratch/stdout"
  record intake_seconds "$seconds"
  record intake_megabytes "$megabytes"
done
rm -r "$scratch/intake"

within 'records of 1,069,056 ranks' intake_seconds s 3
within 'their peak memory' intake_megabytes MB 300

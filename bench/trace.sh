# shellcheck shell=bash
# A Nextflow trace of a million tasks, through the reader and the endpoint's gate.
: "${assay:?}" "${scratch:?}" "${rounds:?}"

trace=$(dirname "$assay")/../bench/trace
for form in text raw; do
  "$trace" write "$form" 1000000 "$scratch/trace"
  for ((round = 0; round < rounds; round++)); do
    timed trace_whole "$trace" read 1000000 "$scratch/trace"
    read -r seconds megabytes <"$scratch/stdout"
    record "trace_seconds_$form" "$seconds"
    record "trace_megabytes_$form" "$megabytes"
  done
  within "a million tasks, $form" "trace_seconds_$form" s 1
  within '  their peak memory' "trace_megabytes_$form" MB 200
done
rm "$scratch/trace"

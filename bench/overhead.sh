# shellcheck shell=bash
# What the loop costs, and whether any of that leaks into the times that it reports.
: "${assay:?}" "${scratch:?}"

with_assay() {
  rm -rf "$scratch/results"
  timed assay_total "$assay" compare --pairs 500 --warmup 0 --json --out "$scratch/results" true true
  record assay_reported "$(jq '.results[0].median | add / length' "$scratch/stdout")"
}

with_hyperfine() {
  timed hyperfine_total hyperfine -N --runs 1000 --style none --export-json "$scratch/peer.json" true
  record hyperfine_reported "$(jq '.results[0].median' "$scratch/peer.json")"
}

interleave with_assay with_hyperfine
figure '1,000 runs of true, in total' assay_total "$(hyperfine --version)" hyperfine_total 0 1.1
figure 'time reported for true' assay_reported "$(hyperfine --version)" hyperfine_reported 0.9 1.1

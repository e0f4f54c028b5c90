# shellcheck shell=bash
# Start-up, which is mostly the loading of shared libraries.
: "${assay:?}" "${scratch:?}"

time_version() {
  hyperfine -N --runs 100 --style none --export-json "$scratch/version.json" "'$2' --version" \
    2>"$scratch/stderr" || { cat "$scratch/stderr" >&2 && return 1; }
  record "$1" "$(jq '.results[0].median' "$scratch/version.json")"
}

with_assay() { time_version assay_startup "$assay"; }
with_hyperfine() { time_version hyperfine_startup "$(command -v hyperfine)"; }

interleave with_assay with_hyperfine
figure --version assay_startup "$(hyperfine --version)" hyperfine_startup 0 3

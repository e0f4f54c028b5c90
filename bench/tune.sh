# shellcheck shell=bash
# What a search costs in a large space, and how near it comes to the best beside other tuners.
: "${assay:?}" "${scratch:?}" "${rounds:?}"

for ((round = 0; round < rounds; round++)); do
  record tune_choice "$("$(dirname "$assay")/../bench/explore")"
  command time -f '%e %M' -o "$scratch/cost" "$assay" tune --out "$scratch/billion" --fresh \
    --vary A=1..1000 --vary B=1..1000 --vary C=1..1000 --where 'A + B > C' --runs 400 \
    --max-pairs 1 true >/dev/null 2>&1
  read -r seconds kilobytes <"$scratch/cost"
  record tune_seconds "$seconds"
  record tune_megabytes $((kilobytes / 1000))
done
within 'choosing among 100,000, run 400' tune_choice ms 50
within '400 runs of a billion settings' tune_seconds s 5
within '  their peak memory' tune_megabytes MB 200

spaces=${TUNING_SPACES:-../shared/samples/tuning}
if [[ ! -d $spaces ]]; then
  echo "the tuners are skipped: $spaces, which TUNING_SPACES may name, is missing"
  exit 0
fi
if [[ ! -x .deps/optuna/bin/optuna ]]; then
  /usr/bin/python3 -m venv .deps/optuna && .deps/optuna/bin/pip --quiet install optuna
fi
.deps/optuna/bin/python bench/lib/tuners.py "$assay" "$spaces" "$scratch" \
  --searches "${TUNING_SEARCHES:-40}" --peer-searches "${PEER_SEARCHES:-10}"
